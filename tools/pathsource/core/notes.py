"""The collector of processing notes and of excluded genes and samples."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from pathsource.core.messages import format_count, format_name_list, log
from pathsource.core.study import Exclusion


@dataclass
class NoteCollector:
    """Sentences and exclusions are logged at once, and kept for the report.

    Repeated events are counted instead, and logged as one line each when a `with` block ends without error.
    """

    sentences: list[str] = field(default_factory=list)
    left_out: list[Exclusion] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    processing: dict[str, Any] = field(default_factory=dict)  # the steps taken, as JSON values
    _counts: defaultdict[tuple[int, str], Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    def add(self, sentence: str, level: int = logging.INFO) -> None:
        """Record a sentence on how the inputs were processed."""
        log.log(level, "%s", sentence)
        self.sentences.append(sentence)

    def add_caution(self, sentence: str) -> None:
        """Record a sentence that the report shows on its first screen."""
        log.warning("%s", sentence)
        self.cautions.append(sentence)

    def exclude(
        self,
        kind: Literal["gene", "sample"],
        names: Iterable[str],
        reason: str,
        level: int = logging.INFO,
        *,
        code: str = "",
    ) -> None:
        """Record that `names` are not analysed. `reason` is for the reader, and `code` for the program."""
        if names := sorted(set(names)):
            count = format_count(len(names), kind)
            log.log(level, "Left out %s (%s): %s.", count, reason, format_name_list(names, 10))
            self.left_out += [Exclusion(kind, name, reason, code) for name in names]

    def count_event(self, message: str, location: str, count: int = 1, level: int = logging.INFO) -> None:
        """Count `count` occurrences of `message` in `location`, such as a file or a pathway."""
        if count:
            self._counts[level, message][location] += count

    def count_warning(self, message: str, location: str, count: int = 1) -> None:
        self.count_event(message, location, count, logging.WARNING)

    def merge_counts(self, other: NoteCollector) -> None:
        for key, locations in other._counts.items():
            self._counts[key].update(locations)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if error_type is None:
            for (level, message), locations in self._counts.items():
                examples = format_name_list(sorted(locations), 3)
                log.log(level, "%s: %s (%s).", message, f"{locations.total():,}", examples)
