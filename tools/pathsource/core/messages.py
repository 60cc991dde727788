"""The logger, and formatting helpers for messages."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from pathsource.core.errors import InputError

log = logging.getLogger("pathsource")


@contextmanager
def translate_messages(translate: Callable[[str], str]) -> Iterator[None]:
    """Apply `translate` to log messages and errors raised in this block, which name options as flags."""

    def translate_record(record: logging.LogRecord) -> bool:
        record.msg = translate(record.getMessage())
        record.args = None
        return True

    log.addFilter(translate_record)
    try:
        yield
    except InputError as error:
        error.args = (translate(str(error)),)
        raise
    finally:
        log.removeFilter(translate_record)


def format_name_list(names: Iterable[str], maximum: int = 5) -> str:
    """Quote the first `maximum` of `names`. A long name keeps its end, which identifies a path."""
    names = list(names)
    listed = ", ".join(
        repr(name if len(name) <= 80 else f"{name[:30]}...{name[-47:]}") for name in names[:maximum]
    )
    return listed if len(names) <= maximum else f"{listed} and {len(names) - maximum:,} more"


def format_count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
