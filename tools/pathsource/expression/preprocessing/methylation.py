"""M-values of CpG sites, and the genes of each site. Arrays are (samples, sites), with NaN if missing."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pathsource.core.arrays import Floats
from pathsource.core.errors import InputError
from pathsource.core.messages import format_name_list
from pathsource.core.notes import NoteCollector
from pathsource.expression.causes import ExpressionCause
from pathsource.expression.preprocessing.normalisation import subsample_samples
from pathsource.expression.preprocessing.scale_detection import MAX_LOG_COUNT
from pathsource.identifiers.column_map import read_column_map
from pathsource.identifiers.gene_ids import canonicalise_id
from pathsource.identifiers.gene_info import build_gene_info, parse_name_table
from pathsource.identifiers.id_diagnosis import matches_majority
from pathsource.io.tables.reader import Source, read_table_source

MIN_BETA = 0.001  # 0 and 1, which sequencing gives, have no finite M-value

_ILLUMINA_SITE = re.compile(r"cg\d{8}")


class SiteMap(NamedTuple):
    genes: dict[str, list[str]]  # by site
    checksum: str


def has_site_ids(ids: Sequence[str]) -> bool:
    """Return whether most of `ids` are CpG probes of Illumina's arrays."""
    return matches_majority(ids, _ILLUMINA_SITE)


def convert_to_m_values(values: Floats, notes: NoteCollector) -> None:
    """Replace beta values or percentages by log2(beta / (1 - beta)) in place. M-values do not change."""
    subsample = subsample_samples(values)
    low, high = np.nanmin(subsample), np.nanmax(subsample)
    is_percentage = low >= 0 and high > MAX_LOG_COUNT
    if not is_percentage and (np.rint(low) < 0 or np.rint(high) > 1):  # corrected betas may leave [0, 1]
        notes.add("The values were taken as M-values of methylation.")
        return
    if is_percentage:
        values /= 100
    for sample in np.clip(values, MIN_BETA, 1 - MIN_BETA, out=values):
        np.log2(sample / (1 - sample), out=sample)
    unit = "percentages" if is_percentage else "beta values"
    notes.add(f"The values were taken as {unit} of methylation, and turned into M-values.")


def load_site_map(
    source: Source | None, sites: Sequence[str], symbols: Mapping[str, str], applied_checksum: str | None
) -> SiteMap | None:
    """Return the genes of `sites`, from the ID map `source` or else from the matrix's `symbols`.

    Return None if the rows are genes. The map is empty if its checksum is `applied_checksum`.
    """
    if source is None:
        return SiteMap(_split_gene_lists(symbols), "") if symbols and has_site_ids(sites) else None
    table = read_table_source(source, "the ID map", parse_name_table)
    if table.checksum == applied_checksum:
        return SiteMap({}, table.checksum)
    if build_gene_info(table):
        return None
    targets = read_column_map(table, {site: (site,) for site in sites}).targets
    if not (cells := {site: ";".join(targets[site]) for site in sites if site in targets}):
        raise InputError(
            f"{table.label} maps none of the matrix's CpG sites. Give --id-map two columns, site and gene. "
            f"The matrix has {format_name_list(sites)}.",
            ExpressionCause.UNMAPPED_SITES,
            label=table.label,
        )
    return SiteMap(_split_gene_lists(cells), table.checksum)


def _split_gene_lists(cells: Mapping[str, str]) -> dict[str, list[str]]:
    """Return the distinct genes in each site's cell, which a manifest writes as `TP53;TP53;WRAP53`."""
    return {site: sorted({*map(canonicalise_id, cell.split(";"))} - {""}) for site, cell in cells.items()}
