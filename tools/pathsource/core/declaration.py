"""Option declarations, from which the parsers, the Python keywords and the Nextflow schema derive."""

import numbers
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, Self, get_args

from pathsource.core.errors import CoreCause, UsageError

# A `path` may also be an object in memory. `words` are typed with spaces between them, `columns` with commas.
ValueKind = Literal["text", "path", "paths", "words", "columns", "integer", "number", "flag", "shard"]


@dataclass(frozen=True)
class Option:
    """The type, help text, default and limits of an option."""

    kind: ValueKind
    help: str
    default: Any = None
    metavar: str | None = None
    choices: tuple[str, ...] = ()
    minimum: float | None = None  # an integer may equal its limits, and a number may not
    maximum: float | None = None
    shown_default: str | None = None  # where the default's value does not say it
    is_prefixed: bool = False  # whether `run` puts the method's name first, as several methods have it

    @property
    def description(self) -> str:
        is_plain = self.kind in ("text", "integer", "number") and self.default is not None
        default = self.shown_default or (str(self.default) if is_plain else "")
        return f"{self.help} (default: {default})" if default else self.help

    def validate(self, name: str, value: Any) -> Any:
        """Return `value` converted to the type of this option, or the default for None."""
        if value is None:
            return self.default
        try:
            value = _CONVERSIONS[self.kind](value)
        except TypeError, ValueError, OverflowError:
            raise UsageError(
                f"{format_flag(name)} must be {_EXPECTED_TYPES[self.kind]}, not {value!r}.",
                CoreCause.OPTION_TYPE,
                option=name,
            ) from None
        for word in value if self.kind == "words" else [value]:
            if self.choices and word not in self.choices:
                raise UsageError(
                    f"{format_flag(name)} must be one of {', '.join(self.choices)}, not {word!r}.",
                    CoreCause.OPTION_CHOICE,
                    option=name,
                )
        if self.minimum is not None and not self._is_within(
            value, self.minimum, self.maximum or float("inf")
        ):
            lower_limit = f"be {'at least' if self.kind == 'integer' else 'above'} {self.minimum:,}"
            limits = f"lie between {self.minimum:,} and {self.maximum:,}" if self.maximum else lower_limit
            raise UsageError(
                f"{format_flag(name)} must {limits}, not {value}.", CoreCause.OPTION_RANGE, option=name
            )
        return value

    def _is_within(self, value: float, minimum: float, maximum: float) -> bool:
        return minimum <= value <= maximum if self.kind == "integer" else minimum < value < maximum


def declare_option(
    kind: ValueKind, help: str, default: Any = None, *, choices: Any = (), **details: Any
) -> Any:
    """Return a dataclass field for an `Options` class. `details` are further fields of `Option`."""
    if default is None:
        default = {"paths": (), "words": (), "columns": (), "flag": False}.get(kind)
    option = Option(kind, help, default, choices=get_args(choices) or choices, **details)
    return field(default=default, metadata={"option": option})


@dataclass(frozen=True, kw_only=True)
class Options:
    """A group of related options, which are converted and validated on construction."""

    @classmethod
    def get_declarations(cls) -> dict[str, Option]:
        return {member.name: member.metadata["option"] for member in fields(cls)}

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any], prefix: str = "") -> Self:
        """Select these options from `keywords`, preferring those that start with the method name `prefix`."""
        return cls(
            **{name: keywords.get(f"{prefix}_{name}", keywords.get(name)) for name in cls.get_declarations()}
        )

    def __post_init__(self) -> None:
        for name, option in self.get_declarations().items():
            object.__setattr__(self, name, option.validate(name, getattr(self, name)))


def format_flag(name: str) -> str:
    """Return the flag of a keyword: `--min-genes` for `min_genes`."""
    return "--" + name.replace("_", "-")


def _to_path(value: Any) -> Any:
    return Path(value) if isinstance(value, str | os.PathLike) else value


def _to_iterable(value: Any) -> Iterable[Any]:
    is_collection = (
        isinstance(value, Iterable)
        and not isinstance(value, str)
        and not any(hasattr(value, name) for name in ("columns", "provenance"))
    )
    return value if is_collection else [value]


def _to_columns(value: Any) -> tuple[str, ...]:
    """Convert `value` to column names. A mapping gives strings of the form NAME=VALUE."""
    if isinstance(value, Mapping):
        return tuple(f"{name}={level}" for name, level in value.items())
    return tuple(map(str, _to_iterable(value)))


def _to_float(value: Any) -> float:
    if not isinstance(value, numbers.Real) or isinstance(value, bool):
        raise TypeError
    return float(value)


def _to_integer(value: Any) -> int:
    if not _to_float(value).is_integer():
        raise ValueError
    return int(value)


def _to_bool(value: Any) -> bool:
    return (False, True)[(False, True).index(value)]


def _to_shard(value: Any) -> tuple[int, int]:
    index, count = map(int, value.split("/")) if isinstance(value, str) else map(_to_integer, value)
    if not 1 <= index <= count:
        raise ValueError
    return index, count


_CONVERSIONS: dict[ValueKind, Any] = {
    "text": str,
    "path": _to_path,
    "paths": lambda value: tuple(map(_to_path, _to_iterable(value))),
    "words": lambda value: tuple(map(str, _to_iterable(value))),
    "columns": _to_columns,
    "integer": _to_integer,
    "number": _to_float,
    "flag": _to_bool,
    "shard": _to_shard,
}
_EXPECTED_TYPES = {
    "integer": "a whole number",
    "number": "a number",
    "flag": "True or False",
    "shard": "of the form I/N, with I between 1 and N",
}
