"""Number and name formatting. templates/elements.js implements the same formats for interactive tables."""

import math
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import urlencode

MISSING = "–"


def format_p_value(p_value: float) -> str:
    if p_value >= 0.001:
        return f"{p_value:.{4 if p_value < 0.01 else 3 if p_value < 0.1 else 2}f}"
    mantissa, _, exponent = f"{p_value:.1e}".partition("e")
    return f"{mantissa}e{int(exponent):+}"


def format_signed(value: float, decimals: int = 2) -> str:
    return f"{value:+.{decimals}f}".replace("-", "−")


def format_slope(value: float) -> str:
    """Format a change per unit with at least two significant digits, up to eight decimals."""
    decimals = min(8, 1 - math.floor(math.log10(abs(value)))) if 0 < abs(value) < 0.1 else 2
    return format_signed(value, decimals)


def abbreviate_names(names: Sequence[str], max_names: int = 3) -> str:
    """Join the first `max_names` names and count the remainder: `A, B +5`."""
    return ", ".join(names[:max_names]) + (
        f"\u00a0+{len(names) - max_names:,}" if len(names) > max_names else ""
    )


def join_names(names: Sequence[str]) -> str:
    """Join `names` as `A`, `A and B` or `A, B and C`."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


FORMATTERS: dict[str, Callable[[Any], str]] = {
    "text": str,
    "names": abbreviate_names,
    "rank": "{:.0f}".format,
    "count": "{:.0f}".format,
    "real": lambda value: f"{value:.2f}".replace("-", "−"),
    "signed": format_signed,
    "slope": format_slope,
    "p": format_p_value,
}


def has_value(value: Any) -> bool:
    """Return whether `value` is neither None, NaN, nor an empty string or list."""
    return len(value) > 0 if hasattr(value, "__len__") else value is not None and value == value


def format_value(value: Any, value_format: str) -> str:
    return FORMATTERS[value_format](value) if has_value(value) else MISSING


def build_link(**parameters: str) -> str:
    """Return the URL fragment that selects a contrast, pathway, gene or sample."""
    return "#" + urlencode(parameters)
