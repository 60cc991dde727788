"""The study of a table of gene statistics, which has no samples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pathsource.core.notes import NoteCollector
from pathsource.core.options import Contrast
from pathsource.core.pathway import Pathway
from pathsource.core.study import Exclusion
from pathsource.expression.gene_statistics import GeneStatistics
from pathsource.expression.readers.statistics import StatisticsTable
from pathsource.expression.study_builder import label_matched_rows, report_coverage
from pathsource.identifiers.matching import Matches
from pathsource.stats.competitive import FIXED_CORRELATION


@dataclass(frozen=True, eq=False, kw_only=True)
class TableStudy:
    """The counterpart of `Study` for `--statistics`."""

    contrast: Contrast
    statistics: GeneStatistics
    symbols: Mapping[str, str]
    input_ids: Mapping[str, tuple[str, ...]]
    left_out: tuple[Exclusion, ...]
    notes: tuple[str, ...]
    cautions: tuple[str, ...]
    processing: Mapping[str, Any]
    checksums: Mapping[str, str]
    absent_from: Mapping[str, str] = field(default_factory=dict)

    @property
    def genes(self) -> tuple[str, ...]:
        return self.statistics.genes

    @property
    def rows(self) -> Mapping[str, int]:
        return self.statistics.rows


def build_table_study(
    table: StatisticsTable, contrast_id: str | None, pathways: Sequence[Pathway], matches: Matches
) -> TableStudy:
    """Put the genes of `table` under the graphs' IDs. Of several rows, the most expressed is used."""
    notes = NoteCollector(list(table.notes))
    report_coverage(len(matches), pathways, notes)
    notes.add(
        f"Without samples, tests of gene sets assume a correlation of {FIXED_CORRELATION:g} between genes."
    )
    means = np.nan_to_num(table.mean)
    gene_rows = {
        gene: max(rows, key=means.__getitem__) for gene, rows in label_matched_rows(table, matches).items()
    }
    rows = list(gene_rows.values())
    contrast_id = contrast_id or table.contrast_id
    meaning = "that the table gives a positive change" if table.is_signed else None
    return TableStudy(
        contrast=Contrast(id=contrast_id, kind="statistics", heading=contrast_id, meaning=meaning),
        statistics=GeneStatistics.from_table(
            genes=tuple(gene_rows),
            t=table.t[rows],
            log_fc=table.log_fc[rows],
            p_value=table.p_value[rows],
            mean=table.mean[rows],
            is_signed=table.is_signed,
        ),
        symbols={
            gene: table.symbols[table.genes[row]]
            for gene, row in gene_rows.items()
            if table.genes[row] in table.symbols
        },
        input_ids={
            gene: (table.input_ids[row],) for gene, row in gene_rows.items() if table.input_ids[row] != gene
        },
        left_out=table.left_out,
        notes=tuple(notes.sentences),
        cautions=table.cautions,
        processing={**table.processing, "fixed_correlation": FIXED_CORRELATION},
        checksums=table.checksums,
    )
