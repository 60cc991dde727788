"""Progress on stderr: a bar on a terminal, sparse lines in a log, nothing unless logging is at INFO."""

import logging
import sys
from collections.abc import Iterable, Iterator

from tqdm import tqdm

from pathsource.core.messages import log

progress_log = log.getChild("progress")  # progress is reported only if its effective level is INFO

_BAR = {"bar_format": "[{bar:30}] {n}/{total} {unit}", "mininterval": 0.1}
_LINES = {"bar_format": "{n} of {total} {unit} done.\n", "mininterval": 15, "maxinterval": 15, "delay": 15}


class _Bar(tqdm):
    monitor_interval = 0  # its monitoring thread would keep the process from forking


def track_progress[Item](items: Iterable[Item], total: int, unit: str | None) -> Iterator[Item]:
    """Iterate over `items`, and report the count in `unit`. Report nothing if `unit` is None."""
    style = _BAR if sys.stderr.isatty() else _LINES
    if unit and progress_log.isEnabledFor(logging.INFO):
        return iter(_Bar(items, total=total, unit=unit, leave=False, miniters=1, **style))  # type: ignore[call-overload]
    return iter(items)
