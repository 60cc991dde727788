"""Loading and validation of the inputs that a command's arguments name."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from pathsource.commands import CommandArguments
from pathsource.core.declaration import format_flag
from pathsource.core.errors import CoreCause, InputError, UsageError
from pathsource.core.messages import log
from pathsource.core.options import Contrast
from pathsource.core.pathway import Networks, Pathway
from pathsource.core.study import Study
from pathsource.design.contrast_files import map_contrasts
from pathsource.design.contrast_selection import expand_contrasts, select_contrasts
from pathsource.design.options import ContrastOptions
from pathsource.expression.options import MatrixOptions
from pathsource.expression.prepared_matrix import Expression, load_expression
from pathsource.expression.readers.statistics import StatisticsTable, load_statistics
from pathsource.expression.study_builder import build_study
from pathsource.expression.table_study import TableStudy, build_table_study
from pathsource.graphs.loading import load_pathways
from pathsource.graphs.networks.alignment import align_networks
from pathsource.graphs.networks.loading import load_networks
from pathsource.graphs.options import NetworkOptions, SourceOptions
from pathsource.identifiers.matching import Matches, match_pathways

_SAMPLE_OPTIONS = (
    *("expression", "samples", "layer", "pseudobulk", "subset", "split_by", "keep_samples"),
    *(name for name in ContrastOptions.get_declarations() if name != "contrast_id"),
)

type Genes = Expression | StatisticsTable


class MatchedInputs(NamedTuple):
    """The measurements and the prior knowledge, with each measured gene under one ID."""

    genes: Genes
    pathways: list[Pathway]
    matches: Matches
    networks: Networks
    source_pathways: list[Pathway]  # as they were read, independent of `genes`


def read_matrix(arguments: CommandArguments) -> Expression:
    return load_expression(**vars(arguments.get_options(MatrixOptions)))


def read_pathways(arguments: CommandArguments) -> list[Pathway]:
    return load_pathways(arguments.get_options(SourceOptions), arguments.values.get("threads", 1))


def read_genes(arguments: CommandArguments) -> Genes:
    """Read the matrix, or the table of statistics if there is one."""
    if (statistics := arguments.values.get("statistics")) is None:
        return read_matrix(arguments)
    return load_statistics(statistics, arguments.get_options(MatrixOptions))


def match_inputs(genes: Genes, arguments: CommandArguments, *, needs_pathways: bool = True) -> MatchedInputs:
    """Read the pathways and, if the command takes them, the networks, and match both to `genes`."""
    has_pathways = needs_pathways or arguments.values["graphs"] is not None
    source_pathways = read_pathways(arguments) if has_pathways else []
    pathways, matches = match_pathways(genes, source_pathways)
    networks = Networks()
    if "regulons" in arguments.values and not is_methylation(genes):
        networks = load_networks(arguments.get_options(NetworkOptions), arguments.get_options(SourceOptions))
        networks = align_networks(networks, genes, pathways, matches)
    return MatchedInputs(genes, pathways, matches, networks, source_pathways)


def load_studies(
    arguments: CommandArguments,
    *,
    needs_pathways: bool = True,
    read: Callable[[CommandArguments], Genes] = read_genes,
) -> tuple[MatchedInputs, Sequence[Study | TableStudy]]:
    """Return the inputs, and the study of each contrast and subset."""
    _check_study_options(arguments)
    is_table = arguments.values["statistics"] is not None
    contrasts = [] if is_table else select_contrasts(arguments.get_options(ContrastOptions))
    inputs = match_inputs(read(arguments), arguments, needs_pathways=needs_pathways)
    genes, pathways, matches, *_ = inputs
    if isinstance(genes, StatisticsTable):
        return inputs, [build_table_study(genes, arguments.values["contrast_id"], pathways, matches)]
    families = map_contrasts(
        lambda contrast: _build_subset_studies(genes, contrast, pathways, matches),
        ((contrast.id, contrast) for contrast in contrasts),
    )
    return inputs, [study for family in families for study in family]


def is_methylation(genes: Genes) -> bool:
    return isinstance(genes, Expression) and genes.kind == "methylation"


def _check_study_options(arguments: CommandArguments) -> None:
    values = arguments.values
    if values["statistics"] is None:
        if not values["expression"]:
            raise UsageError(
                "there is no study. Give a matrix with --expression, or gene tests with --statistics.",
                CoreCause.OPTION_MISSING,
                option="expression",
            )
        return
    for name in _SAMPLE_OPTIONS:
        if values[name] is not None and not (isinstance(values[name], tuple) and not values[name]):
            raise UsageError(
                f"--statistics holds one finished comparison, so {format_flag(name)} does not apply. "
                "Give only one of the two.",
                CoreCause.OPTION_CONFLICT,
                option=name,
            )


def _build_subset_studies(
    expression: Expression, contrast: Contrast, pathways: Sequence[Pathway], matches: Matches
) -> list[Study]:
    """Return the study of `contrast` or, with --split-by, that of each subset that can be tested."""
    if expression.split_by is None or expression.sheet is None:
        return [build_study(expression, contrast, pathways, matches)]
    studies = []
    errors = {}
    subset_contrasts = expand_contrasts([contrast], expression.sheet, expression.split_by)
    for subset_contrast in subset_contrasts:
        try:
            studies.append(build_study(expression, subset_contrast, pathways, matches))
        except InputError as error:
            errors[str(subset_contrast.subset)] = error
    if not studies:
        raise next(iter(errors.values()))
    emptied = {*expression.processing.get("split_values", ())} - {item.subset for item in subset_contrasts}
    statuses = dict.fromkeys(emptied, "all its samples failed a sample check.")
    statuses |= expression.processing.get("empty_subsets", {})
    statuses = dict(sorted((statuses | {subset: str(error) for subset, error in errors.items()}).items()))
    cautions = [f"The subset {subset!r} was not tested: {status}" for subset, status in statuses.items()]
    for caution in cautions:
        log.warning("%s", caution)
    return [
        replace(
            study,
            cautions=(*study.cautions, *cautions),
            processing={**study.processing, "untested_subsets": statuses},
        )
        for study in studies
    ]
