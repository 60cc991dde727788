"""Handling of SIGTERM and SIGINT in each stage of a step."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NoReturn


def unwind_on_sigterm() -> None:
    """Raise KeyboardInterrupt on SIGTERM, so that workers stop and partial files are removed."""
    signal.signal(signal.SIGTERM, _raise_interrupt)


@contextmanager
def allow_immediate_termination() -> Iterator[None]:
    """Let SIGTERM end the process at once, for work that leaves nothing to clean up.

    Python runs a handler only between its own instructions, and one library call on a large file takes many
    seconds. A container's first process keeps the handler, as without one it would not get the signal.
    """
    with ExitStack() as handlers:
        if _is_main_thread() and signal.getsignal(signal.SIGTERM) is _raise_interrupt and os.getpid() != 1:
            handlers.callback(unwind_on_sigterm)
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
        yield


@contextmanager
def defer_signals() -> Iterator[None]:
    """Defer SIGINT, SIGTERM and SIGHUP until the end of the block."""
    with ExitStack() as deferred, ExitStack() as handlers:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if _is_main_thread() and signal.getsignal(number) is not None:
                previous = signal.signal(
                    number, lambda caught, _: deferred.callback(signal.raise_signal, caught)
                )
                handlers.callback(signal.signal, number, previous)
        yield


def _raise_interrupt(*_: object) -> NoReturn:
    raise KeyboardInterrupt


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
