"""The options that locate and describe an expression matrix."""

from dataclasses import dataclass
from typing import Any

from pathsource.core.declaration import declare_option
from pathsource.core.options import Values
from pathsource.identifiers.species import SpeciesOptions


@dataclass(frozen=True, kw_only=True)
class MatrixOptions(SpeciesOptions):
    """Options of the expression input. Each table is a path or a DataFrame."""

    expression: tuple[Any, ...] = declare_option(
        "paths",
        "genes by samples (a text table, xlsx, GCT, GEO series matrix or Parquet), AnnData (.h5ad), or one "
        "count file for each sample: a directory, a zip or several paths",
        metavar="PATH",
    )
    samples: Any = declare_option(
        "path", "the sample sheet: a table with a row for each sample, or a CLS file", metavar="FILE"
    )
    id_map: Any = declare_option(
        "path",
        "maps the matrix's gene IDs to the graphs': two columns (from, to), or NCBI's gene_info",
        metavar="FILE",
    )
    organism: str | None = declare_option(
        "text",
        "a KEGG code; acts as --species where the matrix has only Ensembl IDs and no --id-map",
        metavar="CODE",
    )
    values: Values = declare_option(
        "text",
        "what the matrix holds: linear is unlogged; in intensities, 0 means missing; log stays as it is",
        "auto",
        choices=Values,
    )
    layer: str | None = declare_option(
        "text", "AnnData: the layer to read, or raw", metavar="NAME", shown_default="X"
    )
    pseudobulk: tuple[str, ...] = declare_option(
        "columns", "AnnData: sum the counts of the cells that share these columns of obs", metavar="COL,COL"
    )
    subset: tuple[str, ...] = declare_option(
        "words", "AnnData: keep only these rows of obs; COL!=VALUE leaves rows out", metavar="COL=VALUE"
    )
    split_by: str | None = declare_option(
        "text", "run each contrast within each value of this column, such as a cell type", metavar="COL"
    )
    min_cells: int = declare_option(
        "integer", "AnnData: leave out pseudobulk sums of fewer cells", 10, metavar="N", minimum=1
    )
    keep_samples: tuple[str, ...] = declare_option(
        "columns", "analyse these samples even if they fail a sample check", metavar="NAME,NAME"
    )
