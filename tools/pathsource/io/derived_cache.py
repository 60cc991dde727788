"""A disk cache of values that are derived from files alone, such as converted graphs.

An entry is a CRC-32 and a pickle. Its name is a hash of the inputs and of the code, so it is never stale.
Entries are replaced atomically and verified on reading, so concurrent jobs need no lock.
"""

import hashlib
import os
import pickle
import sys
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile

import numpy as np
import pyarrow as pa

from pathsource.core.cache import get_cache_directory
from pathsource.core.messages import log
from pathsource.core.notes import NoteCollector

MAX_CACHE_BYTES = 512 << 20
MIN_INPUT_BYTES = 256 << 10  # smaller files are parsed as fast as they are looked up
_PRODUCING_PACKAGES = ("core", "io", "identifiers", "graphs")
_CHECKSUM_BYTES = 4


def load_or_compute[Value](
    key: Sequence[object],
    compute: Callable[[NoteCollector], Value],
    is_key_current: Callable[[], bool] = lambda: True,
) -> Value:
    """Return the cached result of `compute`, or call it. Either way, log the notes that it collected.

    The `repr` of `key` must determine the result and the notes. Exceptions are not cached, nor is a result
    after which `is_key_current` returns False.
    """
    name = hashlib.sha256(repr((_hash_code(), *key)).encode(errors="backslashreplace")).hexdigest()
    file = get_cache_directory("derived") / name
    value: Value
    if payload := _read_entry(file):
        value, notes = pickle.loads(payload)
        with notes:
            for sentence in notes.sentences:
                log.info("%s", sentence)
        return value
    with NoteCollector() as notes:
        value = compute(notes)
    pickled = pickle.dumps((value, notes), pickle.HIGHEST_PROTOCOL)
    with suppress(OSError):  # a full disk costs only time
        if is_key_current():
            _write_entry(file, pickled)
            _evict_entries(file.parent)
    value, _ = pickle.loads(pickled)  # its objects are shared as after a hit, so its pickle is the same too
    return value


def load_or_compute_from_paths[Value](
    paths: Sequence[Path], key: Sequence[object], compute: Callable[[NoteCollector], Value]
) -> Value:
    """Call `load_or_compute` for a function that reads `paths`, which are files or directories."""
    if checksums := _hash_paths(paths):
        return load_or_compute((*key, paths, checksums), compute, lambda: _hash_paths(paths) == checksums)
    with NoteCollector() as notes:
        return compute(notes)


def load_or_compute_from_value[Value](
    source: object, key: Sequence[object], compute: Callable[[], Value]
) -> Value:
    """Call `load_or_compute` for a function of `source`. Equal sources with different pickles only miss."""
    data = pickle.dumps(source, pickle.HIGHEST_PROTOCOL)
    if not MIN_INPUT_BYTES <= len(data) <= MAX_CACHE_BYTES:
        return compute()
    return load_or_compute((*key, hashlib.sha256(data).hexdigest()), lambda _: compute())


def _hash_paths(paths: Sequence[Path]) -> dict[Path, str] | None:
    """Return the SHA-256 of each file under `paths`, or None if they cannot or need not be cached."""
    checksums = {}
    try:
        files = [file for path in paths for file in (path, *sorted(path.rglob("*"))) if not file.is_dir()]
        total_bytes = sum(file.stat().st_size for file in files)
        if not (all(map(Path.is_file, files)) and MIN_INPUT_BYTES <= total_bytes <= MAX_CACHE_BYTES):
            return None
        for file in files:
            with file.open("rb") as stream:
                checksums[file] = hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return None
    return checksums


@cache
def _hash_code() -> str:
    """Return a hash of the source files, and of the library versions, that determine the entries."""
    digest = hashlib.sha256(repr((sys.version, np.__version__, pa.__version__)).encode())
    for package in _PRODUCING_PACKAGES:
        for file in sorted((Path(__file__).parents[1] / package).rglob("*.py")):
            digest.update(file.read_bytes())
    return digest.hexdigest()


def _compute_checksum(file: Path, payload: bytes | memoryview) -> bytes:
    return zlib.crc32(payload, zlib.crc32(file.name.encode())).to_bytes(_CHECKSUM_BYTES)


def _read_entry(file: Path) -> memoryview | None:
    """Return the pickle in `file`, or None if the file is missing, unreadable or corrupt."""
    try:
        data = memoryview(file.read_bytes())
    except OSError:
        return None
    with suppress(OSError):
        os.utime(file)  # records the use, for `_evict_entries`
    payload = data[_CHECKSUM_BYTES:]
    return payload if data[:_CHECKSUM_BYTES] == _compute_checksum(file, payload) else None


def _write_entry(file: Path, payload: bytes) -> None:
    with NamedTemporaryFile(dir=file.parent, delete_on_close=False) as stream:
        stream.writelines([_compute_checksum(file, payload), payload])
        stream.close()
        Path(stream.name).replace(file)


def _evict_entries(directory: Path) -> None:
    """Delete the least recently used entries that exceed MAX_CACHE_BYTES in total."""
    total_bytes = 0
    for entry in sorted(os.scandir(directory), key=lambda entry: -entry.stat().st_mtime):
        total_bytes += entry.stat().st_size
        if total_bytes > MAX_CACHE_BYTES:
            Path(entry).unlink()
