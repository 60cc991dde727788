"""The entry points, and the one boundary where failures become messages and exit codes."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from functools import partial
from typing import Any

from pathsource.cli.job_log import configure_logging
from pathsource.cli.parsers import build_parser
from pathsource.commands import COMMANDS
from pathsource.core.cache import get_cache_directory
from pathsource.core.errors import InputError, UsageError
from pathsource.core.messages import log
from pathsource.core.signals import unwind_on_sigterm

TOOLS = tuple(name for name in COMMANDS if name not in ("run", "demo"))  # executables of their own
_THREAD_POOLS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def main(argv: Sequence[str] | None = None, command: str | None = None) -> int:
    """Run `pathsource`, or one command as an executable of its own, and return the exit code."""
    if argv is None:
        argv = sys.argv[1:]
        _set_up_process()
    prog = command
    if command is None and argv and argv[0] in COMMANDS:
        command, prog, argv = argv[0], f"pathsource {argv[0]}", argv[1:]
    parser = build_parser(command, prog)
    try:
        keywords = vars(parser.parse_args(argv))
    except SystemExit as exit_request:
        return int(exit_request.code or 0)
    is_debugging = keywords.pop("debug")
    with configure_logging(parser.prog, keywords.pop("quiet")):
        try:
            _dispatch_command(str(command), keywords)
        except (Exception, KeyboardInterrupt) as error:
            if is_debugging:
                raise
            code, message = _describe_error(error)
            log.error("%s", message)
            return code
    return 0


def _set_up_process() -> None:
    """Apply process-wide settings, which a library must not change. Must precede the import of numpy."""
    os.environ.update(
        dict.fromkeys(_THREAD_POOLS, "1")
    )  # --threads distributes pathways, not matrix products
    gc.set_threshold(1_000_000)  # imports make many objects and almost no cycles
    atexit.register(gc.freeze)  # nor need the exit search them
    unwind_on_sigterm()


def _dispatch_command(command: str, keywords: dict[str, Any]) -> None:
    os.environ.setdefault("MPLCONFIGDIR", str(get_cache_directory("matplotlib")))  # our cache needs no home
    if command == "demo":
        from pathsource.demo.walkthrough import run_demo

        print(run_demo(keywords))
    else:
        from pathsource.steps import run_command

        run_command(command, keywords)


def _describe_error(error: BaseException) -> tuple[int, str]:
    if isinstance(error, InputError):
        return 2 if isinstance(error, UsageError) else 1, str(error)
    if isinstance(error, KeyboardInterrupt):
        return 130, "interrupted."
    if isinstance(error, FileNotFoundError):
        return 1, f"{error.filename}: no such file or directory. Check the name."
    if isinstance(error, OSError):
        return 1, f"{error.filename}: {error.strerror}." if error.filename else str(error)
    if isinstance(error, MemoryError):
        return 1, "out of memory. Give the job more, or use fewer --threads or --permutations."
    return 1, f"unexpected {type(error).__name__}: {error}. Please report it, with the output of --debug."


get_pathways = partial(main, command="get-pathways")
kegg_to_graph = partial(main, command="kegg-to-graph")
prepare_expression = partial(main, command="prepare-expression")
moralize_triangulate = partial(main, command="moralize-triangulate")
sem_gsa = partial(main, command="sem-gsa")
source_set = partial(main, command="source-set")
find_regulators = partial(main, command="find-regulators")
score_samples = partial(main, command="score-samples")
combine_results = partial(main, command="combine-results")
