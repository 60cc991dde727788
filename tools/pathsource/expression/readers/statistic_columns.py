"""Recognition of the columns of differential expression results, by their headers or layout."""

import re
from dataclasses import replace
from enum import StrEnum
from itertools import chain, combinations
from unicodedata import normalize

import pyarrow as pa

from pathsource.expression.readers.id_columns import GENE_HEADERS
from pathsource.io.tables.cells import is_missing, normalise_header
from pathsource.io.tables.numbers import is_numeric
from pathsource.io.tables.reader import Table


class Role(StrEnum):
    """What a column holds. The value is its name in messages."""

    ADJUSTED_P = "adjusted p-value"
    OTHER = "other statistic"
    P_VALUE = "p-value"
    LOG_FC = "log2 fold change"
    FOLD_CHANGE = "fold change"
    Z = "z statistic"
    T = "test statistic"
    F = "F or chi-squared statistic"
    MEAN_COUNT = "mean count"
    MEAN = "mean log expression"


_P = "p(?:val|value)s?"
_LOG_FC = "log2?(?:fc|foldchanges?|ratio)"
_ADJUSTED_P = rf"padj(?:ust|usted)?|{_P}adj|(?:adj|adjusted|corrected){_P}|qval(?:ue)?s?|fdr"
# These match consecutive words of a header, whose other words may name a contrast. The first match counts.
_WORD_PATTERN_BY_ROLE = {
    Role.OTHER: (
        rf"(?:neg|minus)?log.*(?:{_P}|{_ADJUSTED_P})|lfcse|(?:se|unshrunk|abs){_LOG_FC}|{_LOG_FC}(?:se|unshrunk)"
    ),
    Role.ADJUSTED_P: _ADJUSTED_P,
    Role.P_VALUE: _P,
    Role.LOG_FC: rf"{_LOG_FC}|lfc",
}
_MAX_WORD_COUNT = 20
# These match a whole normalised header.
_PATTERN_BY_ROLE = {
    Role.OTHER: (
        r"ci(?:l|r|u|lo|hi|low|high|lower|upper|left|right)|(?:lower|upper)(?:ci|cl)|conf(?:low|high)"
        r"|stderr(?:or)?|standarderror|svalue|lfsr|fwer|bonferroni|dispersion|df(?:total|residual)|fstd"
    ),
    Role.FOLD_CHANGE: "foldchange",
    Role.Z: "zstd",  # of dream, whose t has degrees of freedom that vary by gene
    Role.T: "(?:t|z|wald|test)?stat(?:s|istic)?|[tz](?:score|value)|moderatedt",
    Role.F: "f(?:stat|statistic|value)|chisq",
    Role.MEAN_COUNT: "basemean",
    Role.MEAN: "aveexpr|logcpm|avelogcpm|amean",
}
# These may also be sample names.
_ROLE_BY_SHORT_HEADER = {
    **{"t": Role.T, "z": Role.T, "f": Role.F, "lr": Role.F, "p": Role.P_VALUE, "fc": Role.FOLD_CHANGE},
    **dict.fromkeys(("b", "se", "df"), Role.OTHER),
}
_GALAXY_HEADERS = (  # of Galaxy's DESeq2 tool, without and with shrinkage of fold changes
    ("baseMean", "log2FoldChange", "lfcSE", "stat", "pvalue", "padj"),
    ("baseMean", "log2FoldChange", "lfcSE", "pvalue", "padj"),
)
_PROGRAM_BY_HEADER = {"z.std": "dream", "AveExpr": "limma", "logCPM": "edgeR", "baseMean": "DESeq2"}
_VALUE = re.compile(r"(?i)^[+−-]?([\d.,]+(e[+-]?\d+)?|inf(inity)?)$|(^|[ (])-?\d+[.,]\d+[)-]?$")
METRIC_HEADER = "metric"


def find_statistic_columns(table: Table) -> dict[Role, list[int]]:
    """Return the indices of the columns of each role. Short headers count only among other statistics."""
    keys = [*map(normalise_header, table.header)]
    roles = {index: role for index, name in enumerate(table.header) if (role := _find_role(name))}
    has_lettered_samples = any(len(key) == 1 and key in "acde" for key in keys)
    if (roles and not has_lettered_samples) or len(keys) <= 3 + table.is_frame:
        roles |= {
            index: _ROLE_BY_SHORT_HEADER[key]
            for index, key in enumerate(keys)
            if key in _ROLE_BY_SHORT_HEADER and (roles or key in ("t", "z"))
        }
    columns: dict[Role, list[int]] = {}
    for index, role in sorted(roles.items()):
        columns.setdefault(role, []).append(index)
    return columns


def realign_short_header(table: Table) -> Table:
    """Return `table` with its header above its columns, if R's header was padded at its right end."""
    is_padded = len(table.header) > 1 and not table.header[-1] and is_numeric(table.columns[-1])
    if is_padded and 0 in chain(*find_statistic_columns(table).values()):
        return replace(table, header=["", *table.header[:-1]])
    return table


def identify_program(table: Table) -> str | None:
    """Return the program whose headers `table` has. PyDESeq2 has those of DESeq2."""
    return next((program for name, program in _PROGRAM_BY_HEADER.items() if name in table.header), None)


def name_headerless_columns(table: Table) -> Table | None:
    """Return a `.rnk` file or Galaxy's DESeq2 results with a header, or None if `table` is neither."""
    first = int(table.is_frame and table.header[1:2] == ["0"])  # as pandas numbers columns without a header
    corner, *names = table.header[first:] or [""]
    is_value = [is_missing(name) or bool(_VALUE.search(normalize("NFKC", name))) for name in names[:6]]
    if 2 * sum(is_value) <= len(is_value) or (corner and normalise_header(corner) in GENE_HEADERS):
        return None
    has_text_types = all(column.type == pa.string() for column in table.columns)
    columns = [
        pa.array([name, *table.get_text(index)]) if has_text_types else table.columns[index]
        for index, name in enumerate(table.header)
    ]
    table = replace(table, columns=columns).select_columns(range(first, len(columns)))
    if len(names) == 1:
        return replace(table, header=["gene", METRIC_HEADER])
    for header in _GALAXY_HEADERS:
        if len(names) >= len(header) and _has_deseq2_ranges(table, len(header)):
            return replace(table, header=["gene", *header, *[""] * (len(names) - len(header))])
    return None


def _find_role(name: str) -> Role | None:
    words = re.findall(r"[^\W_]+", name.casefold())[-_MAX_WORD_COUNT:]
    key = "".join(words)
    if re.search("pval|padj|qval|fdr|log|lfc", key):
        spans = ["".join(words[start:end]) for start, end in combinations(range(len(words) + 1), 2)]
        for role, pattern in _WORD_PATTERN_BY_ROLE.items():
            if any(re.fullmatch(pattern, span) for span in spans):
                return role
    return next((role for role, pattern in _PATTERN_BY_ROLE.items() if re.fullmatch(pattern, key)), None)


def _has_deseq2_ranges(table: Table, column_count: int) -> bool:
    """Return whether columns 1 to `column_count` can be a mean, a log ratio, its error, ..., p and padj."""
    indices = range(1, column_count + 1)
    if not all(is_numeric(table.columns[index]) for index in (indices[0], indices[2], *indices[-2:])):
        return False
    mean, log_fc, error, *_, p_value, adjusted_p = table.read_numbers(
        indices, lambda index, row: f"row {row + 1}, column {index + 2}"
    )
    is_invalid = (mean < 0) | (error < 0) | (p_value < 0) | (adjusted_p > 1) | (adjusted_p < 0.9 * p_value)
    return not is_invalid.any() and bool((adjusted_p > p_value).any() or (log_fc < 0).any())
