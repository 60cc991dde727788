"""Jobs on forked workers. Each test is a process of its own, since pytest's may hold threads."""

import os
import signal
import subprocess
import sys
import textwrap

import pytest

from pathsource.core.parallel import run_parallel

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")

PREAMBLE = """
import logging, multiprocessing, os, signal, sys, time
from pathsource.core.errors import InputError
from pathsource.core.messages import log
from pathsource.core.parallel import run_parallel
logging.basicConfig(stream=sys.stdout, format="%(message)s")
signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background inherits it ignored
barrier = multiprocessing.get_context("fork").Barrier(2)

def run_in_worker(job):
    "Run the job in a child, while the parent waits for it to start."
    return run_parallel([barrier.wait, lambda: (barrier.wait(), job())[1]], 2)[1]
"""


def build_command(body):
    return [sys.executable, "-W", "error::DeprecationWarning", "-c", PREAMBLE + textwrap.dedent(body)]


def run_script(body):
    return subprocess.run(build_command(body), capture_output=True, text=True, check=True).stdout


def test_results_keep_the_jobs_order():
    assert (
        run_script("print(run_parallel([lambda n=n: n * n for n in range(300)], 3))")
        == f"{[n * n for n in range(300)]}\n"
    )


def test_a_workers_result_and_log_reach_the_parent():
    assert (
        run_script("print(run_in_worker(lambda: log.warning('%s', 'seen') or os.getppid()) == os.getpid())")
        == "seen\nTrue\n"
    )


def test_a_failed_workers_log_precedes_its_error():
    body = """
    try:
        run_in_worker(lambda: log.warning("seen") or 1 / 0)
    except ZeroDivisionError:
        print("raised")
    """
    assert run_script(body) == "seen\nraised\n"


@pytest.mark.parametrize(
    ("job", "error"), [("raise InputError('bad')", "InputError"), ("os.kill(os.getpid(), 9)", "MemoryError")]
)
def test_a_worker_error_is_raised_in_the_parent(job, error):
    body = f"""
    def job():
        {job}
    try:
        run_in_worker(job)
    except {error}:
        print("raised", multiprocessing.active_children())
    """
    assert run_script(body) == "raised []\n"


def test_an_interrupt_ends_the_workers():
    body = "run_in_worker(lambda: print(os.getpid(), flush=True) or time.sleep(60))"
    with subprocess.Popen(build_command(body), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        worker = int(parent.stdout.readline())
        parent.send_signal(signal.SIGINT)
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)


@pytest.mark.parametrize("threadsafe", [True, False])
def test_nothing_is_forked_where_that_is_unsafe(monkeypatch, threadsafe):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert run_parallel([os.getpid] * 4, 2, threadsafe=threadsafe) == [os.getpid()] * 4


def test_forking_after_arrow_started_its_threads_gives_no_warning():
    body = """
    import io, pyarrow.csv
    pyarrow.csv.read_csv(io.BytesIO(b"a\\n1"))
    print(run_in_worker(lambda: pyarrow.csv.read_csv(io.BytesIO(b"a\\n2"))["a"][0].as_py()))
    """
    process = subprocess.run(build_command(body), capture_output=True, text=True, check=True)
    assert (process.stdout, process.stderr) == ("2\n", "")
