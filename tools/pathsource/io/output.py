"""Atomic outputs that replace only unmodified files of the same command.

A directory is written in three steps: the new files go to a hidden staging directory; the previous output,
manifest first, moves to a hidden backup; the new files move to the output, manifest last. If a run is killed
between those moves, the next run that reads or writes the directory rolls them back.
"""

import hashlib
import io
import os
import shutil
import uuid
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath

from pathsource.core.errors import InputError, UsageError
from pathsource.core.signals import defer_signals
from pathsource.io.causes import IoCause
from pathsource.io.manifest import (
    MANIFEST,
    build_zip_comment,
    check_no_collision,
    is_replaceable_zip,
    list_output_files,
    list_replaceable_files,
    reject_output,
    serialise_manifest,
)

_STAGING = ".pathsource-new"
_BACKUP = ".pathsource-old"
_LOCK = ".pathsource-lock"

Files = Iterable[tuple[str, bytes]]  # relative names, with forward slashes, and contents


def write_files(output: Path, files: Files, command: str) -> None:
    """Write `files` to a zip if `output` ends in `.zip`, else to a directory.

    An exception from the iterable `files` leaves the previous output intact.
    """
    check_output(output, command)
    if output.suffix.lower() == ".zip":
        write_file(output, serialise_zip(files, command), lambda file: is_replaceable_zip(file, command))
    else:
        _write_directory(output, files, command)


def write_file(output: Path, data: bytes, is_replaceable: Callable[[Path], bool]) -> None:
    """Write `data` atomically. An existing `output` must be empty or pass `is_replaceable`."""
    _check_file_replaceable(output, is_replaceable)
    output = output.resolve()
    output.parent.mkdir(parents=True, exist_ok=True)
    temporary_file = output.with_name(f".pathsource-{uuid.uuid4().hex}.partial")
    try:
        with _attach_filename_to_errors(output), temporary_file.open("wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        temporary_file.replace(output)
    finally:
        temporary_file.unlink(missing_ok=True)


def serialise_zip(files: Files, command: str) -> bytes:
    """Serialise `files` as a reproducible zip whose comment is its manifest."""
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, data in files:
            entry = zipfile.ZipInfo(name)  # with a fixed date, so that equal results are equal bytes
            entry.external_attr = 0o644 << 16
            is_compressed = name.endswith((".parquet", ".png", ".zip"))
            archive.writestr(entry, data, zipfile.ZIP_STORED if is_compressed else zipfile.ZIP_DEFLATED, 1)
        archive.comment = build_zip_comment(archive, command)
    return stream.getvalue()


def append_manifest(files: Files, command: str) -> Files:
    """Yield `files`, and then their manifest."""
    checksums = {}
    for name, data in files:
        checksums[name] = hashlib.sha256(data).hexdigest()
        yield name, data
    yield MANIFEST, serialise_manifest(checksums, command)


def check_output(
    output: Path,
    command: str,
    inputs: Iterable[Path] = (),
    is_replaceable: Callable[[Path], bool] | None = None,
) -> None:
    """Reject an `output` that `command` may not replace, or that would replace one of `inputs`.

    Passing `is_replaceable` marks `output` as a single file.
    """
    target = output.resolve()
    replaced = [target / name for name in list_output_files(target)]
    affected_paths = {target, *replaced, *(directory for file in replaced for directory in file.parents)}
    for path in inputs:
        if path.resolve() in affected_paths and path.resolve().is_relative_to(target):
            raise UsageError(
                f"{path} is an input, which the output would replace. Choose another --out.",
                IoCause.OUTPUT_IS_INPUT,
                file=path,
            )
    for directory in target.parents[:3]:  # as deep as steps/CONTRAST/METHOD
        with suppress(OSError):
            listed_files = {directory / name for name in list_output_files(directory)}
            if target.exists() and listed_files & {target, target / MANIFEST}:
                reject_output(output, f"is part of the output in {directory}", IoCause.OUTPUT_NESTED)
    if is_replaceable or output.suffix.lower() == ".zip":
        _check_file_replaceable(output, is_replaceable or (lambda file: is_replaceable_zip(file, command)))
    elif output.exists() and not output.is_dir():
        raise InputError(
            f"{output} is a file, and --out must be a directory or end in .zip.",
            IoCause.OUTPUT_IS_FILE,
            file=output,
        )
    else:
        restore_interrupted_output(output)
        list_replaceable_files(output, command)


def restore_interrupted_output(directory: Path) -> None:
    """Restore the previous output in `directory`, if a run was killed while replacing it."""
    if (directory / _BACKUP).exists():
        with _lock_directory(directory):
            _roll_back_and_clean(directory)


def _check_file_replaceable(output: Path, is_replaceable: Callable[[Path], bool]) -> None:
    if output.exists() and not (output.is_file() and (output.stat().st_size == 0 or is_replaceable(output))):
        reject_output(output, "exists, and is not as pathsource wrote it", IoCause.OUTPUT_UNRECOGNISED)


def _write_directory(output: Path, files: Files, command: str) -> None:
    is_new = not output.exists()
    output.mkdir(parents=True, exist_ok=True)
    try:
        with _lock_directory(output):
            _roll_back_and_clean(output)
            try:
                names = [_stage_file(output, name, data) for name, data in append_manifest(files, command)]
                previous_names = list_replaceable_files(output, command)  # files may have changed meanwhile
                for name in sorted({*names} - {*previous_names}):
                    check_no_collision(output, name)
                with defer_signals():
                    (output / _BACKUP).mkdir()
                    _move_files(previous_names, output, output / _BACKUP)
                    _move_files(names, output / _STAGING, output)
            finally:
                with defer_signals():
                    _roll_back_and_clean(output)
    finally:
        if is_new and not any(output.iterdir()):
            output.rmdir()


def _stage_file(output: Path, name: str, data: bytes) -> str:
    file = output / _STAGING / name
    file.parent.mkdir(parents=True, exist_ok=True)
    with _attach_filename_to_errors(output / name):
        file.write_bytes(data)
    return name


def _move_files(names: Iterable[str], source: Path, target: Path) -> None:
    for name in names:
        if (source / name).is_file():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (source / name).replace(target / name)
            for parent in PurePosixPath(name).parents[:-1]:
                with suppress(OSError):
                    (source / parent).rmdir()  # succeeds only if it is empty


def _roll_back_and_clean(output: Path) -> None:
    """Roll back an incomplete replacement of `output`, and remove the staging and backup directories."""
    staging = output / _STAGING
    backup = output / _BACKUP
    if backup.exists() and (staging / MANIFEST).exists():
        installed_names = [name for name in list_output_files(staging) if not (staging / name).exists()]
        _move_files(installed_names, output, staging)
        _move_files(list_output_files(backup)[::-1], backup, output)
    for work_directory in (backup, staging):
        if work_directory.exists():
            shutil.rmtree(work_directory)


@contextmanager
def _lock_directory(directory: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout  # slow to import, and most readers need no lock

    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(directory / _LOCK, timeout=0))
        except Timeout:
            raise InputError(
                f"another run is writing to {directory}. Wait, or choose another --out.",
                IoCause.OUTPUT_LOCKED,
                file=directory,
            ) from None
        except OSError, NotImplementedError:
            pass  # some cluster file systems have no locks
        stack.callback((directory / _LOCK).unlink, missing_ok=True)
        yield


@contextmanager
def _attach_filename_to_errors(file: Path) -> Iterator[None]:
    """Set `file` as the filename of an OSError that has none, as on a full disk, or a temporary one."""
    try:
        yield
    except OSError as error:
        if error.filename is None or ".pathsource-" in str(error.filename):
            error.filename = str(file)
        raise
