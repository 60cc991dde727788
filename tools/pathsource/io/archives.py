"""Reading of a single file, a directory or a zip, distinguished by content."""

import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression.zstd import ZstdError
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from pathsource.core.errors import InputError
from pathsource.io.causes import IoCause

MAX_FILES = 100_000  # in one zip
MAX_FILE_BYTES = 1 << 30  # decompressed size of one file
MAX_ZIP_BYTES = 4 << 30  # of all the files in one zip
MAX_EXPANSION = 200  # compression ratio; graphs reach about 30, and only padding exceeds 200
_MIN_SIZE_LIMIT_BYTES = 32 << 20  # MAX_EXPANSION does not apply below this size
_DECOMPRESSION_ERRORS = (zlib.error, lzma.LZMAError, ZstdError, EOFError)
ZIP_ERRORS = (zipfile.BadZipFile, *_DECOMPRESSION_ERRORS, RuntimeError, OSError, ValueError)


class Member(NamedTuple):
    """One file of a directory or zip."""

    name: str  # relative to the directory or zip, with forward slashes
    label: str  # the file's name in messages
    data: bytes


def iter_members(path: Path, is_selected: Callable[[str], bool] = bool) -> Iterator[Member]:
    """Yield the decompressed files under `path` whose names pass `is_selected`, sorted by name.

    Hidden files, such as macOS and Excel add, are skipped. A workbook is one file, although it is a zip.
    """
    if path.is_dir():
        for file in sorted(path.rglob("*")):
            name = file.relative_to(path).as_posix()
            if is_selected(name) and not (file.is_dir() or _is_hidden(name)):
                yield _decompress_member(name, str(file), _read_file(file))
        return
    source = Member(path.name, str(path), _read_file(path))
    if source.data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        yield from iter_zip_members(source, is_selected)
    else:
        yield _decompress_member(*source)


def iter_zip_members(source: Member, is_selected: Callable[[str], bool] = bool) -> Iterator[Member]:
    """Yield the decompressed files in the zip `source` whose names pass `is_selected`."""
    try:
        with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
            entries = [entry for entry in archive.infolist() if not _is_hidden(entry.filename)]
            if len(entries) > MAX_FILES:
                raise InputError(
                    f"{source.label}: the zip has more than {MAX_FILES:,} files, the limit. Split it.",
                    IoCause.FILE_COUNT_LIMIT,
                    label=source.label,
                    file_count=len(entries),
                )
            remaining_bytes = _compute_size_limit(source.data, MAX_ZIP_BYTES)
            _check_size(source.label, sum(entry.file_size for entry in entries), remaining_bytes)
            if "[Content_Types].xml" in archive.namelist():
                yield source
                return
            for entry in sorted(entries, key=lambda entry: entry.filename):
                if is_selected(entry.filename) and not entry.filename.endswith("/"):
                    label = f"{source.label}: {entry.filename}"
                    _check_size(label, entry.file_size, MAX_FILE_BYTES)
                    with archive.open(entry) as stream:  # the declared size may be too small: bound the read
                        member = _decompress_member(entry.filename, label, stream.read(entry.file_size + 1))
                    _check_size(source.label, len(member.data), remaining_bytes)
                    remaining_bytes -= len(member.data)
                    yield member
    except InputError:
        raise
    except ZIP_ERRORS as error:
        raise _make_corruption_error(source.label, "zip", error) from error


def gunzip(data: bytes, label: str, max_bytes: int = MAX_FILE_BYTES) -> bytes:
    """Decompress `data`, subject to `max_bytes` and MAX_EXPANSION."""
    content = io.BytesIO()
    size_limit = _compute_size_limit(data, max_bytes)
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            while content.write(stream.read(1 << 20)):
                _check_size(label, content.tell(), size_limit)
    except (zlib.error, EOFError, OSError) as error:
        raise _make_corruption_error(label, "gzip file", error) from error
    return content.getvalue()


def _read_file(file: Path) -> bytes:
    if file.stat().st_size > MAX_ZIP_BYTES:
        raise InputError(
            f"{file} is larger than {MAX_ZIP_BYTES >> 30} GB, the limit. Split it.",
            IoCause.SIZE_LIMIT,
            label=str(file),
            max_bytes=MAX_ZIP_BYTES,
        )
    return file.read_bytes()


def _decompress_member(name: str, label: str, data: bytes) -> Member:
    if data.startswith(b"\x1f\x8b"):
        return Member(name.removesuffix(".gz"), label, gunzip(data, label))
    return Member(name, label, data)


def _compute_size_limit(compressed: bytes, max_bytes: int) -> int:
    return min(max_bytes, max(_MIN_SIZE_LIMIT_BYTES, MAX_EXPANSION * len(compressed)))


def _check_size(label: str, size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise InputError(
            f"{label} expands past the limit, {max_bytes >> 20:,} MB for its size. "
            "Unpack it, if you trust it.",
            IoCause.SIZE_LIMIT,
            label=label,
            max_bytes=max_bytes,
        )


def _make_corruption_error(label: str, file_type: str, error: Exception) -> InputError:
    return InputError(
        f"{label}: the {file_type} is damaged or cut off ({error}). Make or download it again.",
        IoCause.CORRUPT_FILE,
        label=label,
    )


def _is_hidden(name: str) -> bool:
    return any(
        part.startswith((".", "~$")) or part == "__MACOSX"
        for part in PurePosixPath(name).parts
        if part != ".."
    )
