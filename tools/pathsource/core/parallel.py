"""Parallel execution of independent jobs.

Most jobs hold the GIL, so the workers are forked processes. They inherit the jobs, their data and the
imported libraries, all of which a spawned process would have to unpickle or import again. Only results and
log records are pickled.
"""

import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from logging.handlers import QueueHandler
from queue import SimpleQueue
from typing import Any

from threadpoolctl import threadpool_limits

from pathsource.core.messages import log
from pathsource.core.progress import track_progress


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Limit BLAS to one thread, as more would change the rounding, and make garbage collection rare.

    A step allocates many objects and almost no cycles, and each collection would traverse the user's graphs.
    """
    previous_threshold = gc.get_threshold()
    gc.set_threshold(1_000_000)
    try:
        with threadpool_limits(1):
            yield
    finally:
        gc.set_threshold(*previous_threshold)


def run_parallel[Value](
    jobs: Sequence[Callable[[], Value]], workers: int, unit: str | None = None, *, threadsafe: bool = False
) -> list[Value]:
    """Return the result of each job. Jobs start in order, and the first runs in this process.

    `unit` names the jobs in a progress bar. Where forking is unsafe, `threadsafe` jobs run on threads, and
    others sequentially.
    """
    workers = min(workers, len(jobs))
    if workers > 1 and _can_fork():
        return _run_forked(jobs, workers, unit)
    if workers > 1 and threadsafe:
        pool = ThreadPoolExecutor(workers)
        try:
            return list(track_progress(pool.map(lambda job: job(), jobs), len(jobs), unit))
        finally:
            pool.shutdown(cancel_futures=True)
    return [job() for job in track_progress(jobs, len(jobs), unit)]


class _JobQueue:
    """Jobs that this process and its forked workers claim through a shared counter."""

    def __init__(self, jobs: Sequence[Callable[[], Any]]) -> None:
        self.jobs = jobs
        self._next_index = multiprocessing.get_context("fork").Value("q", 1)

    def claim_index(self) -> int:
        """Return the index of an unclaimed job, or `len(jobs)` if none is left."""
        with self._next_index.get_lock():
            self._next_index.value += 1
            return min(self._next_index.value - 1, len(self.jobs))

    def cancel_jobs(self) -> None:
        self._next_index.value = len(self.jobs)


_worker_queue: _JobQueue  # set in worker processes only


def _can_fork() -> bool:
    """Exclude macOS, whose libraries are not fork-safe, other Python threads, and daemonic processes."""
    is_daemon = multiprocessing.current_process().daemon
    return sys.platform == "linux" and threading.active_count() == 1 and not is_daemon


def _run_forked[Value](jobs: Sequence[Callable[[], Value]], workers: int, unit: str | None) -> list[Value]:
    queue = _JobQueue(jobs)
    results: dict[int, Value] = {}

    def run_local_jobs() -> Iterator[int]:
        """Run this process's share, and yield the index of each job that any process has claimed."""
        index = 0
        while index < len(jobs):
            results[index] = jobs[index]()
            yield from range(index, index := queue.claim_index())

    other_children = set(multiprocessing.active_children())
    context = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(workers - 1, context, _initialise_worker, (queue,)) as pool:
        children = set()
        try:
            with warnings.catch_warnings():
                # No other Python thread exists (`_can_fork`). The native ones that Python counts are the
                # idle pools of Arrow and jemalloc, which cannot be stopped but have fork handlers.
                warnings.filterwarnings("ignore", ".* is multi-threaded, use of fork", DeprecationWarning)
                futures = [pool.submit(_run_worker_jobs) for _ in range(workers - 1)]
            children = set(multiprocessing.active_children()) - other_children
            for _ in track_progress(run_local_jobs(), len(jobs), unit):
                pass
            for future in futures:
                failure = future.exception()
                for record in getattr(failure, "log_records", ()) if failure else future.result()[1]:
                    log.handle(record)
                results |= future.result()[0]
        except BaseException as error:
            if isinstance(error, BrokenProcessPool):
                pool.shutdown()
                if any(child.exitcode == -signal.SIGKILL for child in children):  # the out-of-memory killer
                    raise MemoryError from None
            else:
                for child in children:
                    child.kill()
            raise
    return [results[index] for index in range(len(jobs))]


def _initialise_worker(queue: _JobQueue) -> None:
    global _worker_queue
    _worker_queue = queue
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops its workers
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run_worker_jobs() -> tuple[dict[int, Any], list[logging.LogRecord]]:
    records: SimpleQueue[logging.LogRecord] = SimpleQueue()
    log.handlers = [QueueHandler(records)]
    log.filters = []
    log.propagate = False
    results = {}

    def drain_records() -> list[logging.LogRecord]:
        return [records.get() for _ in range(records.qsize())]

    try:
        while (index := _worker_queue.claim_index()) < len(_worker_queue.jobs):
            results[index] = _worker_queue.jobs[index]()
    except Exception as error:
        vars(error)["log_records"] = drain_records()  # pickled with it, as they may explain it
        raise
    finally:
        _worker_queue.cancel_jobs()
    return results, drain_records()
