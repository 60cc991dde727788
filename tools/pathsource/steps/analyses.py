"""Scheduling of methods over contrasts and workers."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

from pathsource.commands import CommandArguments
from pathsource.core.options import ExecutionOptions, MethodOptions
from pathsource.core.parallel import run_parallel
from pathsource.core.results import Result
from pathsource.core.study import Study
from pathsource.expression.table_study import TableStudy
from pathsource.methods.method import PathwayMethod, StudyMethod
from pathsource.pipeline.runner import PathwayRun, run_study_method, skip_pathway_method
from pathsource.pipeline.study_tables import StudyTables, build_study_tables
from pathsource.steps.inputs import MatchedInputs


class Task(NamedTuple):
    """A method to apply to each contrast."""

    method: PathwayMethod | StudyMethod
    options: Any


def run_tasks(
    tasks: Sequence[Task],
    inputs: MatchedInputs,
    studies: Sequence[Study | TableStudy],
    arguments: CommandArguments,
    preload: Callable[[], None] = lambda: None,
) -> list[Result]:
    """Distribute whole contrasts while there is one for each worker, then the pathways of the remaining.

    `preload` is optional work for this process, which it does while its workers start on the pathways.
    """
    execution = arguments.get_options(ExecutionOptions)
    shared_options = arguments.get_options(MethodOptions)
    pathway_ids = arguments.values["pathway"]

    def analyse_study(study: Study | TableStudy, execution: ExecutionOptions) -> list[Result]:
        def run_study_methods() -> tuple[StudyTables, dict[str, Result]]:
            if execution.threads > 1:
                preload()
            tables = build_study_tables(study, inputs.pathways, shared_options, pathway_ids, inputs.networks)
            return tables, {
                method.name: run_study_method(method, tables, options)
                if isinstance(method, StudyMethod)
                else skip_pathway_method(method, tables, options, execution.shard)
                for method, options in tasks
                if method.name not in runs
            }

        runs = {
            method.name: PathwayRun(method, study, inputs.pathways, options, execution, pathway_ids)
            for method, options in tasks
            if isinstance(method, PathwayMethod) and isinstance(study, Study)
        }
        # Each method's first job starts early, so that workers compile different kernels and share them.
        # SourceSet, the last, has the most to compile.
        first_jobs = [job for run in reversed(runs.values()) for job in islice(run.jobs.values(), 1)]
        other_jobs = [job for run in runs.values() for job in islice(run.jobs.values(), 1, None)]
        jobs: list[Callable[[], Any]] = [run_study_methods, *first_jobs, *other_jobs]
        unit = "analyses" if runs else None
        outputs = dict(zip(jobs, run_parallel(jobs, execution.threads, unit, threadsafe=True), strict=True))
        tables, results = outputs[run_study_methods]
        for name, run in runs.items():
            results[name] = run.build_result(map(outputs.__getitem__, run.jobs.values()), tables)
        return [results[method.name] for method, _ in tasks]

    split = len(studies) - len(studies) % execution.threads if execution.threads > 1 else 0
    jobs = [partial(analyse_study, study, replace(execution, threads=1)) for study in studies[:split]]
    results = run_parallel(jobs, execution.threads)
    results += [analyse_study(study, execution) for study in studies[split:]]
    return list(chain(*results))
