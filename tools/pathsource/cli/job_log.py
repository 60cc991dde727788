"""Logging of a command: to a terminal at once, or to the log of a Galaxy job."""

import json
import logging
import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pathsource.core.messages import log


@contextmanager
def configure_logging(prog: str, quiet: bool) -> Iterator[None]:
    """Attach a handler. `PATHSOURCE_FIELDS` names a JSON file of labels, and `PATHSOURCE_FORM` a form."""
    progress_log = log.getChild("progress")  # as in core.progress, which imports tqdm
    progress_level = progress_log.level
    if fields := os.environ.get("PATHSOURCE_FIELDS"):
        labels = select_labels(json.loads(Path(fields).read_bytes()), os.environ.get("PATHSOURCE_FORM"))
        handler: logging.Handler = _FormLogHandler(labels)
        progress_log.setLevel(logging.WARNING)  # progress lines would precede the errors and warnings
    else:
        handler = logging.StreamHandler()
        handler.setFormatter(_LevelFormatter(f"{prog}: ", validate=False))
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.WARNING if quiet else logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        progress_log.setLevel(progress_level)
        handler.close()


def select_labels(fields: Mapping[str, Mapping[str, str]], form: str | None) -> dict[str, str]:
    """Return `fields["labels"]`. The label of an option that `form` lacks names the first form with it.

    `fields["forms"]` holds the space-separated options of each form.
    """
    labels = {}
    for key, label in fields["labels"].items():
        forms = [name for name, flags in fields["forms"].items() if key.split()[0] in flags.split()]
        labels[key] = f'{label} of the tool "{forms[0]}"' if forms and form not in forms else label
    return labels


def translate_to_fields(message: str, fields: Mapping[str, str]) -> str:
    """Replace each option, or option and value, in `message` by its entry in `fields`."""
    pattern = "|".join(map(re.escape, sorted(fields, key=len, reverse=True)))
    unquoted = re.sub(r"`(--[^`]*)`", r"\1", message)
    return re.sub(rf"(?<![^\s(])({pattern})(?![\w-])", lambda match: fields[match[1]], unquoted)


class _LevelFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        level = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        return super().formatMessage(record) + level + record.message


class _FormLogHandler(logging.Handler):
    """A handler that prints on closing, errors first: Galaxy shows only the first 255 characters."""

    def __init__(self, fields: Mapping[str, str]) -> None:
        super().__init__()
        self._fields = fields
        self._records: list[logging.LogRecord] = []

    def emit(self, record: logging.LogRecord) -> None:
        self._records.append(record)

    def close(self) -> None:
        for record in sorted(self._records, key=lambda entry: -entry.levelno):
            level = f"{record.levelname.title()}: " if record.levelno > logging.INFO else ""
            print(level + translate_to_fields(record.getMessage(), self._fields), file=sys.stderr)
        self._records.clear()
        super().close()
