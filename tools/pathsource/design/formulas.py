"""Model formulas: column names joined by `+`, `*` and `:`. They are parsed, and never evaluated."""

import re
from typing import NamedTuple

from pathsource.core.errors import UsageError
from pathsource.core.messages import format_name_list
from pathsource.design.causes import DesignCause

MAX_LENGTH = 1000
MAX_PRODUCTS = 8  # each * doubles the number of terms
_SYNTAX_HELP = "Only column names, +, * and : are allowed, as in '~ batch + genotype * treatment'."
_RANDOM_INTERCEPT = re.compile(r"(?:^|\+)\s*\(\s*1\s*\|\s*(?:`([^`]+)`|([\w.]+))\s*\)(?=\s*(?:[-+]|$))")

Term = tuple[str, ...]  # the names of the columns that it multiplies


class Formula(NamedTuple):
    terms: list[Term]  # main effects first, as in R
    has_intercept: bool
    subject: str | None = None  # the column of a random intercept


def parse_formula(text: str, label: str = "--formula") -> Formula:
    """Parse `text`, which messages call `label`. `0 +` and `- 1` remove the intercept, as in R."""
    from formulaic.errors import FormulaicError
    from formulaic.parser import DefaultFormulaParser
    from formulaic.parser.algos import tokenize

    subject = f"{label} {format_name_list([text])}"
    if len(text) > MAX_LENGTH or text.count("*") > MAX_PRODUCTS:
        raise UsageError(
            f"{subject} is past the limit of {MAX_LENGTH:,} characters and {MAX_PRODUCTS} *.",
            DesignCause.FORMULA_TOO_LONG,
        )
    body = text.strip().removeprefix("~")
    random_intercept = _RANDOM_INTERCEPT.search(body)
    body = _RANDOM_INTERCEPT.sub("", body, count=1)
    try:
        tokens = [(token.token, token.kind and token.kind.name) for token in tokenize(body)]
        for (token, kind), (next_token, _) in zip(tokens, [*tokens[1:], ("", None)], strict=False):
            is_intercept = token in ("0", "1") or (token, next_token) == ("-", "1")
            if kind == "PYTHON" or not (kind == "NAME" or token in ("+", "*", ":") or is_intercept):
                raise UsageError(
                    f"{subject} has {format_name_list([token])}. {_suggest_alternative(body)}{_SYNTAX_HELP}",
                    DesignCause.UNSUPPORTED_TOKEN,
                    token=token,
                )
        terms = [term.factors for term in DefaultFormulaParser().get_terms(body).root]
    except FormulaicError as error:
        raise UsageError(
            f"{subject} cannot be read. {_SYNTAX_HELP}", DesignCause.FORMULA_SYNTAX, formula=text
        ) from error
    term_names = [
        tuple(factor.expr for factor in term if factor.eval_method.name == "LOOKUP") for term in terms
    ]
    if not any(term_names):
        raise UsageError(
            f"{subject} names no column. {_SYNTAX_HELP}", DesignCause.EMPTY_FORMULA, formula=text
        )
    return Formula(
        sorted(filter(None, term_names), key=len),
        () in term_names,
        random_intercept and (random_intercept[1] or random_intercept[2]),
    )


def format_term(term: Term) -> str:
    """Return `term` in formula syntax, with backticks around names that are not identifiers."""
    return ":".join(name if name.replace(".", "_").isidentifier() else f"`{name}`" for name in term)


def _suggest_alternative(body: str) -> str:
    if "|" in body:
        return "The only random effect is one intercept, as in `(1 | subject)`. "
    return "To take numbers as categories, name their column in --covariates. " if "factor(" in body else ""
