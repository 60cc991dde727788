"""Outputs are written atomically, and preserve previous outputs and user files on failure."""

import itertools
import os
import resource
import signal
import subprocess
import sys
import threading
import time
import zipfile
from pathlib import Path

import pytest

from pathsource.core.errors import InputError
from pathsource.io.causes import IoCause
from pathsource.io.manifest import MANIFEST, read_manifest_checksums
from pathsource.io.output import restore_interrupted_output, write_files
from tests.studies import format_options, get_small_study_arguments

OLD_FILES = {"a.txt": b"old a", "figures/b.txt": b"old b", "gone.txt": b"old"}
NEW_FILES = {"a.txt": b"new a", "figures/b.txt": b"new b", "steps/c.txt": b"new"}

# For each N on stdin, a child process writes NEW_FILES and is killed before its Nth file system call.
KILL_SCRIPT = f"""
import os, signal, sys
from pathlib import Path
from pathsource.io.output import write_files

def write_until_killed(output, call_index):
    calls = iter(range(call_index, -1, -1))
    def count_call(event, _):
        if event in ("open", "os.rename", "os.mkdir", "os.remove", "os.rmdir") and not next(calls):
            os.kill(os.getpid(), signal.SIGKILL)
    sys.addaudithook(count_call)
    write_files(Path(output), {NEW_FILES}.items(), "run")

for line in sys.stdin:
    if not os.fork():
        write_until_killed(sys.argv[1], int(line))
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


def read_output(output):
    """Return the content of each file that the zip or manifest at `output` lists."""
    if output.suffix == ".zip":
        with zipfile.ZipFile(output) as archive:
            return {name: archive.read(name) for name in archive.namelist()}
    checksums = read_manifest_checksums(output)
    return checksums and {name: (output / name).read_bytes() for name in checksums}


def list_files(directory):
    return {str(file.relative_to(directory)) for file in directory.rglob("*") if file.is_file()}


@pytest.mark.parametrize("name", ["directory", "out.zip"])
def test_sigkill_at_any_system_call_leaves_previous_or_new_output(tmp_path, name):
    output = tmp_path / name
    command = [sys.executable, "-c", KILL_SCRIPT, tmp_path / name]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for call_index in itertools.count():
            write_files(output, OLD_FILES.items(), "run")
            print(call_index, file=process.stdin, flush=True)
            if (code := int(process.stdout.readline())) == 0:
                break
            assert code == -signal.SIGKILL
            assert read_output(output) in (OLD_FILES, NEW_FILES, None)
            if output.is_dir():
                restore_interrupted_output(output)
            assert read_output(output) in (OLD_FILES, NEW_FILES)
    assert call_index > 3
    assert read_output(output) == NEW_FILES


@pytest.mark.parametrize(
    ("tool", "name"),
    [("sem-gsa", "directory"), ("sem-gsa", "out.zip"), ("prepare-expression", "out.parquet")],
)
def test_write_error_names_the_file_and_preserves_previous_output(cli, small, tmp_path, tool, name):
    study = (
        get_small_study_arguments(small) if tool == "sem-gsa" else {"expression": small / "expression.tsv"}
    )
    arguments = [tool, *format_options(study), "--out", tmp_path / name]
    cli(*arguments)
    before = {file: (tmp_path / file).read_bytes() for file in list_files(tmp_path)}
    process = subprocess.run(
        [sys.executable, "-B", "-m", "pathsource", *arguments],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000)),
        capture_output=True,
        text=True,
    )
    assert process.returncode == 1
    assert name in process.stderr.splitlines()[-1]
    assert "File too large" in process.stderr.splitlines()[-1]
    assert {file: (tmp_path / file).read_bytes() for file in list_files(tmp_path)} == before


def test_rerun_replaces_listed_files_and_preserves_user_files(tmp_path):
    write_files(tmp_path, OLD_FILES.items(), "run")
    (tmp_path / "figures" / "mine.txt").write_text("mine")
    write_files(tmp_path, NEW_FILES.items(), "run")
    assert read_output(tmp_path) == NEW_FILES
    assert list_files(tmp_path) == {*NEW_FILES, MANIFEST, "figures/mine.txt"}


@pytest.mark.parametrize(
    ("output", "user_file"), [("", "a.txt"), ("", MANIFEST), ("x.zip", "x.zip"), ("x", "x")]
)
def test_user_file_is_never_overwritten(tmp_path, output, user_file):
    (tmp_path / user_file).write_text("mine")
    with pytest.raises(InputError, match=user_file) as caught:
        write_files(tmp_path / output, NEW_FILES.items(), "run")
    assert caught.value.cause is (IoCause.OUTPUT_IS_FILE if output == "x" else IoCause.OUTPUT_UNRECOGNISED)
    assert list_files(tmp_path) == {user_file}
    assert (tmp_path / user_file).read_text() == "mine"


@pytest.mark.parametrize("name", ["directory", "out.zip"])
def test_output_of_another_command_is_rejected(cli, small, tmp_path, name):
    options = [*format_options(get_small_study_arguments(small)), "--out", tmp_path / name]
    cli("sem-gsa", *options)
    before = read_output(tmp_path / name)
    assert "sem-gsa" in cli("source-set", *options, code=1).err
    assert read_output(tmp_path / name) == before


def test_concurrent_write_to_a_directory_is_rejected(tmp_path):
    def iter_files_after_concurrent_write():
        with pytest.raises(InputError) as caught:
            write_files(tmp_path, OLD_FILES.items(), "run")
        assert caught.value.cause is IoCause.OUTPUT_LOCKED
        yield from NEW_FILES.items()

    write_files(tmp_path, iter_files_after_concurrent_write(), "run")
    assert read_output(tmp_path) == NEW_FILES


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_signal_received_by_another_thread_is_deferred_during_replacement(
    tmp_path, monkeypatch, signal_number
):
    write_files(tmp_path, OLD_FILES.items(), "run")
    finished = threading.Event()
    replace = Path.replace
    threading.Thread(target=finished.wait).start()

    def replace_after_signal(source, target):
        os.kill(os.getpid(), signal_number)
        time.sleep(0.01)
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_after_signal)
    handler = signal.signal(signal_number, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            write_files(tmp_path, NEW_FILES.items(), "run")
        assert signal.getsignal(signal_number) is signal.default_int_handler
    finally:
        finished.set()
        signal.signal(signal_number, handler)
    assert read_output(tmp_path) == NEW_FILES
    assert list_files(tmp_path) == {*NEW_FILES, MANIFEST}


def test_non_main_thread_can_write(tmp_path):
    thread = threading.Thread(target=write_files, args=(tmp_path, NEW_FILES.items(), "run"))
    thread.start()
    thread.join()
    assert read_output(tmp_path) == NEW_FILES


def test_write_succeeds_without_file_lock_support(tmp_path, monkeypatch):
    def raise_not_implemented(*_):
        raise NotImplementedError

    monkeypatch.setattr("filelock.FileLock.acquire", raise_not_implemented)
    write_files(tmp_path, NEW_FILES.items(), "run")
    assert read_output(tmp_path) == NEW_FILES
