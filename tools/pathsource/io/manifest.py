"""Output manifests: the writing command and the file checksums, which decide what a rerun may replace.

A directory stores its manifest in manifest.json, and a zip in its comment.
"""

import hashlib
import json
import os
import zipfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any, NoReturn

from pathsource._version import __version__
from pathsource.core.errors import InputError
from pathsource.io.causes import IoCause
from pathsource.io.migrations import infer_writing_command

MANIFEST = "manifest.json"
_FORMAT_VERSION = 2
_UNRECOGNISED_REASON = "exists, and pathsource did not write it"


def serialise_manifest(checksums: Mapping[str, str], command: str) -> bytes:
    """Serialise the manifest of the files with `checksums` that `command` wrote."""
    manifest = {"tool": "pathsource", "tool_version": __version__, "format_version": _FORMAT_VERSION}
    return json.dumps({**manifest, "command": command, "files": checksums}, indent=1).encode()


def build_zip_comment(archive: zipfile.ZipFile, command: str) -> bytes:
    """Return the comment that records `command` and a checksum of the entries of `archive`."""
    entries = [(entry.filename, entry.file_size, entry.CRC) for entry in archive.infolist()]
    return f"pathsource {command} {hashlib.sha256(json.dumps(entries).encode()).hexdigest()}".encode()


def read_manifest_checksums(directory: Path) -> dict[str, str] | None:
    """Return the SHA-256 of each file in the manifest of `directory`, or None without a valid manifest."""
    return _read_manifest(directory).get("files")


def list_output_files(directory: Path) -> list[str]:
    """Return the name of the manifest of `directory` and the names that it lists."""
    files = read_manifest_checksums(directory)
    return [] if files is None else [MANIFEST, *files]


def list_replaceable_files(output: Path, command: str) -> list[str]:
    """Return the names of the manifest and files in `output`; reject them if modified or not by `command`."""
    manifest = _read_manifest(output)
    if not manifest and os.path.lexists(output / MANIFEST):
        reject_output(output / MANIFEST, _UNRECOGNISED_REASON, IoCause.OUTPUT_UNRECOGNISED)
    if existing_names := [name for name in manifest.get("files", ()) if (output / name).is_file()]:
        has_pipeline_info = (output / "pipeline_info" / "versions.yml").exists()
        writer = manifest.get("command", "nextflow" if has_pipeline_info else "")
        _check_command(output, command, writer, existing_names, lambda name: (output / name).read_bytes())
    for name in existing_names:
        if hashlib.sha256((output / name).read_bytes()).hexdigest() != manifest["files"][name]:
            reject_output(output / name, "has changed since pathsource wrote it", IoCause.OUTPUT_MODIFIED)
    return [MANIFEST, *existing_names] if manifest else []


def check_no_collision(output: Path, name: str) -> None:
    """Reject `output` if an existing entry occupies the file `name` or one of its parent directories."""
    for path in (output / name, *(output / directory for directory in PurePosixPath(name).parents[:-1])):
        if os.path.lexists(path) and (path == output / name or not path.is_dir()):
            reject_output(path, _UNRECOGNISED_REASON, IoCause.OUTPUT_UNRECOGNISED)


def is_replaceable_zip(file: Path, command: str) -> bool:
    """Return whether `file` is an unmodified zip that `command` wrote."""
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
        tool, writer, *_ = *archive.comment.decode("latin-1").split(), "", ""
        if tool != "pathsource" or not archive.namelist():
            return False
        for entry in archive.infolist():  # zip editors set a timestamp on the entries that they write
            if entry.date_time != zipfile.ZipInfo().date_time:
                reject_output(
                    file,
                    f"has had {entry.filename} added or changed",
                    IoCause.OUTPUT_MODIFIED,
                    entry=entry.filename,
                )
        _check_command(file, command, writer, archive.namelist(), archive.read)
        return not writer or archive.comment == build_zip_comment(archive, command)
    return False


def reject_output(file: Path, reason: str, cause: IoCause, **details: str) -> NoReturn:
    """Raise the InputError that says why `file` cannot be replaced."""
    raise InputError(f"{file} {reason}. Move it, or choose another --out.", cause, file=file, **details)


def _read_manifest(directory: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((directory / MANIFEST).read_bytes())
        files = dict(manifest["files"])
    except FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError:
        return {}
    if manifest.get("tool") != "pathsource":
        return {}
    if any(name.startswith("/") or ".." in PurePosixPath(name).parts for name in files):
        raise InputError(
            f"{directory / MANIFEST} lists files outside its directory. Choose another directory.",
            IoCause.UNSAFE_MANIFEST,
            file=directory / MANIFEST,
        )
    return {**manifest, "files": files}


def _check_command(
    output: Path, command: str, writer: str, names: list[str], read_file: Callable[[str], bytes]
) -> None:
    """Reject `output` unless `command` wrote it. `writer` is the recorded command, or empty."""
    writer = writer or infer_writing_command(names, read_file)
    if writer != command:
        reject_output(
            output,
            f"holds the output of {writer}, such as {names[0]}, which would be lost",
            IoCause.OUTPUT_OF_OTHER_COMMAND,
            writer=writer,
        )
