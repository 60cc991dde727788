"""The steps of pathsource and the whole chain: the only orchestration.

Each step is one function from a command's arguments to its output. The executables and the Python functions
both reach it through `run_command`.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from pathsource._version import __version__
from pathsource.commands import COMMANDS, CommandArguments
from pathsource.core.errors import CoreCause, UsageError
from pathsource.core.messages import format_count, log
from pathsource.core.notes import NoteCollector
from pathsource.core.parallel import limit_blas_threads, run_parallel
from pathsource.core.pathway import Pathway
from pathsource.core.results import Result, SampleScores
from pathsource.core.signals import allow_immediate_termination
from pathsource.expression.options import MatrixOptions
from pathsource.expression.prepared_matrix import (
    Expression,
    is_prepared,
    serialise_expression,
)
from pathsource.expression.study_builder import report_coverage
from pathsource.graphs.formats.graphml import serialise_graphs
from pathsource.graphs.loading import load_pathways
from pathsource.graphs.options import SourceOptions
from pathsource.graphs.selection import select_pathways
from pathsource.identifiers.matching import match_pathways
from pathsource.io.derived_cache import load_or_compute_from_value
from pathsource.io.output import Files, append_manifest, check_output, serialise_zip, write_file, write_files
from pathsource.methods.method import PathwayMethod, StudyMethod
from pathsource.methods.registry import METHODS
from pathsource.pipeline import result_files
from pathsource.pipeline.sample_scoring import check_sample_names, score_samples, serialise_scores
from pathsource.steps.analyses import Task, run_tasks
from pathsource.steps.inputs import (
    Genes,
    MatchedInputs,
    is_methylation,
    load_studies,
    match_inputs,
    read_genes,
    read_matrix,
    read_pathways,
)

if TYPE_CHECKING:
    from pathsource.summary.tables import Summary


class StepOutput(NamedTuple):
    """The value of a step, and its files, which are serialised only on demand."""

    value: Any
    files: Callable[[], Files] | None = None  # None for the prepared matrix, which is a single file


def run_command(command: str, keywords: Mapping[str, Any]) -> Any:
    """Run the step `command` and return its value. Write its files if `keywords` holds `out`."""
    arguments = COMMANDS[command].parse_keywords(keywords)
    if out := arguments.values["out"]:
        check_output(out, command, arguments.inputs, is_prepared if command == "prepare-expression" else None)
    value, files = run_step(command, arguments)
    if out:
        if files:
            write_files(out, files(), command)
        else:
            with allow_immediate_termination():
                data = serialise_expression(value)
            write_file(out, data, is_prepared)
        log.info("wrote %s%s.", out, "; start with report.html" if (out / "report.html").exists() else "")
    return value


def run_step(command: str, arguments: CommandArguments) -> StepOutput:
    with limit_blas_threads():
        return _STEPS[command](arguments)


def serialise_report(summary: Summary, threads: int = 1) -> Files:
    """Return the files of combine-results. Only this step imports matplotlib."""
    log.info("writing the report.")
    return _import_report()(summary, threads)


def prefix_files(directory: str, files: Files) -> Files:
    return ((f"{directory}/{name}", data) for name, data in files)


def _run_all(arguments: CommandArguments) -> StepOutput:
    """Run the whole chain. All inputs and contrasts are validated before the first method starts."""
    if not arguments.values["methods"]:
        raise UsageError(
            "--methods must name at least one method.", CoreCause.OPTION_MISSING, option="methods"
        )
    options = {name: arguments.get_options(method.options, name) for name, method in METHODS.items()}
    threads = arguments.values["threads"]
    has_output = bool(arguments.values["out"])

    # Imports run in this process, beside the jobs of a worker, so that all later workers inherit them.
    def import_methods() -> None:
        import_module("formulaic")
        for method in METHODS.values():
            if method.command in arguments.values["methods"]:
                method.load_analysis()

    def import_summary() -> None:
        import_module("pathsource.summary.combine")
        if has_output:
            _import_report()

    def read_during_imports(arguments: CommandArguments) -> Genes:
        imports = import_methods if arguments.values["statistics"] is None else import_summary
        jobs: list[Callable[[], Any]] = [imports, partial(read_genes, arguments)]
        return cast(Genes, run_parallel(jobs, threads)[1])

    inputs, studies = load_studies(arguments, read=read_during_imports)
    expression = inputs.genes if isinstance(inputs.genes, Expression) else None
    if expression:
        check_sample_names(expression)
    methods = _select_methods(arguments.values["methods"], inputs)
    tasks = [Task(method, options[method.name]) for method in methods]
    results = run_tasks(tasks, inputs, studies, arguments, import_summary)

    def summarise_results() -> Summary:
        from pathsource.summary.combine import build_summary

        return build_summary(results, inputs.pathways, arguments.values)

    jobs: list[Callable[[], Any]] = [
        summarise_results,
        lambda: expression and _compute_scores(expression, inputs, arguments),
    ]
    if has_output:
        jobs.append(partial(_serialise_graph_step, inputs.source_pathways))
        jobs += [partial(_serialise_result_step, result) for result in results]
        jobs += [partial(_serialise_matrix_step, expression)] if expression else []
    summary, scores, *step_files = run_parallel(jobs, threads)
    summary = summary.attach_scores(scores)
    files = list(prefix_files("steps", chain(*step_files)))
    return StepOutput(summary, lambda: chain(files, serialise_report(summary, threads)))


def _select_methods(commands: Sequence[str], inputs: MatchedInputs) -> list[PathwayMethod | StudyMethod]:
    """Return the methods in `commands`. Those on networks also run wherever regulons were asked for."""
    has_regulons = bool(inputs.networks.regulons or inputs.networks.cautions)
    methods = [
        method
        for method in METHODS.values()
        if method.command in commands or (has_regulons and _uses_networks(method))
    ]
    if is_methylation(inputs.genes):
        methods = [method for method in methods if not _uses_networks(method)]
    if not methods:
        raise _build_methylation_error()
    return methods


def _uses_networks(method: PathwayMethod | StudyMethod) -> bool:
    return isinstance(method, StudyMethod) and method.uses_networks


def _build_methylation_error() -> UsageError:
    return UsageError(
        "regulators are not inferred from methylation. Run sem-gsa or source-set on it.",
        CoreCause.OPTION_CONFLICT,
        option="values",
    )


def _score_samples(arguments: CommandArguments) -> StepOutput:
    inputs = match_inputs(read_genes(arguments), arguments)
    scores = _compute_scores(cast(Expression, inputs.genes), inputs, arguments)
    for caution in inputs.networks.cautions:
        log.warning("%s", caution)
    return StepOutput(scores, partial(serialise_scores, scores))


def _compute_scores(
    expression: Expression, inputs: MatchedInputs, arguments: CommandArguments
) -> SampleScores:
    values = arguments.values
    return score_samples(
        expression, inputs.pathways, inputs.matches, inputs.networks, values["min_genes"], values["pathway"]
    )


def _convert_pathways(arguments: CommandArguments) -> StepOutput:
    pathways = load_pathways(arguments.get_options(SourceOptions), must_resolve_ids=True)
    pathways = select_pathways(pathways, arguments.values["pathway"])
    return StepOutput(pathways, partial(serialise_graphs, pathways))


def _prepare_expression(arguments: CommandArguments) -> StepOutput:
    expression = read_matrix(arguments)
    gene_count, sample_count = len(expression.genes), len(expression.samples)
    log.info("Prepared %s in %s.", format_count(gene_count, "gene"), format_count(sample_count, "sample"))
    return StepOutput(expression)


def _triangulate_pathways(arguments: CommandArguments) -> StepOutput:
    from pathsource.stats.chordal.triangulation import triangulate_pathway  # imports numba

    matrix = arguments.get_options(MatrixOptions)
    if not matrix.expression and not (matrix.samples is None and matrix.id_map is None):
        raise UsageError(
            "--samples and --id-map describe a matrix. Give it with --expression.",
            CoreCause.OPTION_MISSING,
            option="expression",
        )
    measured = None
    if matrix.expression:
        pathways, matches = match_pathways(read_matrix(arguments), read_pathways(arguments))
        measured = set(matches)
        report_coverage(len(measured), pathways, NoteCollector())
    else:
        pathways = read_pathways(arguments)
    selected = select_pathways(pathways, arguments.values["pathway"])
    chordal = [triangulate_pathway(pathway, measured, arguments.values["edges"]) for pathway in selected]
    if skipped := [pathway.pathway_id for pathway in chordal if not pathway.triangulation]:
        log.warning("too large or dense to triangulate, and so left as they are: %s.", ", ".join(skipped))
    return StepOutput(chordal, partial(serialise_graphs, chordal))


def _apply_method(method: PathwayMethod | StudyMethod, arguments: CommandArguments) -> StepOutput:
    """Run one method. With a table of contrasts or with subsets, each result gets a directory."""
    options = arguments.get_options(method.options)
    inputs, studies = load_studies(arguments, needs_pathways=isinstance(method, PathwayMethod))
    if _uses_networks(method) and is_methylation(inputs.genes):
        raise _build_methylation_error()
    results = run_tasks([Task(method, options)], inputs, studies, arguments)
    is_one_contrast = arguments.values["contrasts"] is None or arguments.values["contrast_id"] is not None
    if is_one_contrast and studies[0].contrast.subset is None:
        return StepOutput(results[0], partial(result_files.serialise_result, results[0]))

    def serialise_results() -> Files:
        for result in results:
            yield from prefix_files(
                result_files.get_contrast_directory(result), result_files.serialise_result(result)
            )

    return StepOutput(results, serialise_results)


def _combine_results(arguments: CommandArguments) -> StepOutput:
    from pathsource.summary.combine import build_summary

    labels = []
    results = []
    scores = None
    for number, source in enumerate(arguments.values["results"], 1):
        items = result_files.read_outputs(source) if isinstance(source, Path) else [source]
        for item in items:
            if isinstance(item, SampleScores):
                scores = item
            else:
                labels.append(str(source) if isinstance(source, Path) else f"result {number}")
                results.append(item)
    pathways = None if arguments.values["graphs"] is None else read_pathways(arguments)
    summary = build_summary(results, pathways, arguments.values, labels).attach_scores(scores)
    return StepOutput(summary, partial(serialise_report, summary, arguments.values["threads"]))


def _serialise_graph_step(pathways: list[Pathway]) -> Files:
    """Return graphs.zip, which is cached because studies share their graphs."""

    def serialise() -> bytes:
        return serialise_zip(serialise_graphs(pathways), "kegg-to-graph")

    return [("graphs.zip", load_or_compute_from_value(pathways, ("graphs.zip", __version__), serialise))]


def _serialise_matrix_step(expression: Expression) -> Files:
    return [("expression.parquet", serialise_expression(expression))]


def _serialise_result_step(result: Result) -> Files:
    method = METHODS[result.provenance["method"]]
    files = append_manifest(result_files.serialise_result(result), method.command)
    return list(prefix_files(f"{result_files.get_contrast_directory(result)}/{method.name}", files))


def _import_report() -> Callable[[Summary, int], Files]:
    from pathsource.report.exports.summary_files import serialise_summary

    return serialise_summary


_STEPS: dict[str, Callable[[CommandArguments], StepOutput]] = {
    "run": _run_all,
    "get-pathways": _convert_pathways,
    "kegg-to-graph": _convert_pathways,
    "prepare-expression": _prepare_expression,
    "moralize-triangulate": _triangulate_pathways,
    **{method.command: partial(_apply_method, method) for method in METHODS.values()},
    "score-samples": _score_samples,
    "combine-results": _combine_results,
}
