"""Options that specify the contrasts."""

from dataclasses import dataclass
from typing import Any

from pathsource.core.declaration import Options, declare_option


@dataclass(frozen=True, kw_only=True)
class ContrastOptions(Options):
    reference: str | None = declare_option(
        "text", "the baseline group: effects are target minus this", metavar="LEVEL"
    )
    target: str | None = declare_option(
        "text", "the other group; needed if there are more than two", metavar="LEVEL"
    )
    variable: str | None = declare_option(
        "text", "the sheet's column of groups", metavar="COL", shown_default="group"
    )
    formula: str | None = declare_option(
        "text",
        "in place of --reference, a linear model of the sheet's columns, such as '~ batch + genotype * dose'",
        metavar="MODEL",
    )
    term: str | None = declare_option(
        "text",
        "the formula's term to test, such as genotype:dose, or a contrast, such as '(A + B) / 2 - C'",
        metavar="TERM",
    )
    levels: tuple[str, ...] = declare_option(
        "columns",
        "the baseline of each factor in a term with a sign, such as genotype=WT",
        metavar="COL=LEVEL,...",
    )
    contrasts: Any = declare_option(
        "path",
        "in place of --reference, comparisons as nf-core/differentialabundance's table or YAML",
        metavar="FILE",
    )
    contrast_id: str | None = declare_option(
        "text",
        "the comparison's name in results; with --contrasts, the only one to run",
        metavar="ID",
        shown_default="TARGET_vs_REFERENCE",
    )
    covariates: tuple[str, ...] = declare_option(
        "columns", "categories to allow for, such as batch, or patient in a paired design", metavar="COL,COL"
    )
    numeric_covariates: tuple[str, ...] = declare_option(
        "columns", "quantities to allow for, such as age", metavar="COL,COL"
    )
    subject: str | None = declare_option(
        "text",
        "the sheet's column of subjects, such as patients, whose samples are correlated",
        metavar="COL",
        shown_default="detected",
    )
    ignore_columns: tuple[str, ...] = declare_option(
        "columns", "columns of the sheet that are not checked for subjects or batches", metavar="COL,COL"
    )
