"""Parallel parsing of files, in batches that bound memory use."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from pathsource.core.notes import NoteCollector
from pathsource.core.parallel import run_parallel
from pathsource.io.archives import Member

_BATCH_BYTES = 128 << 20
_WORKER_BYTES = 2 << 20  # below this size, starting a worker takes longer than parsing


def read_in_batches[Result](
    files: Iterable[Member],
    read_file: Callable[[Member, NoteCollector], Result],
    notes: NoteCollector,
    workers: int,
) -> Iterator[Result]:
    """Yield `read_file(member, notes)` for every member of `files`, in input order."""

    def run_job(member: Member) -> tuple[Result, NoteCollector]:
        file_notes = NoteCollector()
        return read_file(member, file_notes), file_notes

    for batch, byte_count in _iter_batches(files):
        jobs = [partial(run_job, member) for member in batch]
        for result, file_notes in run_parallel(jobs, min(workers, 1 + byte_count // _WORKER_BYTES)):
            notes.merge_counts(file_notes)
            yield result


def _iter_batches(files: Iterable[Member]) -> Iterator[tuple[list[Member], int]]:
    """Yield (members, total bytes), ending a batch once it exceeds `_BATCH_BYTES`."""
    batch = []
    byte_count = 0
    for member in files:
        batch.append(member)
        byte_count += len(member.data)
        if byte_count > _BATCH_BYTES:
            yield batch, byte_count
            batch = []
            byte_count = 0
    yield batch, byte_count
