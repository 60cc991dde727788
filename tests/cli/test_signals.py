"""SIGTERM, sent by the tool to itself at a chosen point."""

import signal
import subprocess
import sys

import pytest

from pathsource.core.signals import allow_immediate_termination

SCRIPT = """
import os, signal, sys, {module}
from pathsource.cli.main import main
os.getpid = lambda get_pid=os.getpid: {pid}
{module}.{function} = lambda *_, **__: signal.raise_signal(signal.SIGTERM)
sys.exit(main())
"""


@pytest.mark.parametrize(
    ("call", "pid", "code"),
    [
        ("pyarrow.csv.read_csv", "get_pid()", -signal.SIGTERM),
        ("pyarrow.parquet.ParquetFile", "get_pid()", -signal.SIGTERM),
        ("pyarrow.parquet.write_table", "get_pid()", -signal.SIGTERM),
        ("pyarrow.csv.read_csv", "1", 130),
        ("os.fsync", "get_pid()", 130),
    ],
    ids=["reading", "checking the earlier output", "encoding", "first in a container", "writing"],
)
def test_sigterm_kills_in_a_long_call_and_leaves_no_partial_file(cli, small, tmp_path, call, pid, code):
    out = tmp_path / "prepared.parquet"
    arguments = ["prepare-expression", "--expression", small / "expression.tsv", "--out", out]
    cli(*arguments)
    before = out.read_bytes()
    module, _, function = call.rpartition(".")
    script = SCRIPT.format(module=module, function=function, pid=pid)
    assert subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True).returncode == code
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == {out: before}


def test_a_user_defined_sigterm_handler_is_kept():
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with allow_immediate_termination():
            assert signal.getsignal(signal.SIGTERM) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGTERM, previous)
