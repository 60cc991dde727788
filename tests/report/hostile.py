"""A summary of two contrasts whose names look like markup, formulas, mathematics and paths."""

from dataclasses import replace

from pathsource.summary.combine import build_summary
from tests.summary.result_factories import make_both_results, make_chain

MARKUP = '</script></template><img src=x onerror="console.error(1)">{{ 7 * 7 }}&amp;'
FORMULA = "=1+1"
PATH = "../../outside"
CONTRASTS = ("../<b>one</b>", "two")
GENES = ["__proto__", FORMULA, '"><svg onload=console.error(2)>', "a/b", "W" * 300]
SYMBOLS = {"__proto__": MARKUP, **dict.fromkeys([FORMULA, "a/b"], "$\\frac{$ 基因")}
GRAPHS = [
    make_chain(PATH, GENES, MARKUP, symbols=SYMBOLS),
    make_chain("constructor", [*GENES[:2], "x", "y", "z"], FORMULA + " long" * 100, symbols=SYMBOLS),
]


def make_hostile_summary():
    settings = {
        "p_values": {PATH: 1e-5, "constructor": 1e-3},
        "primary": {PATH: GENES, "constructor": GENES[1:2]},
    }
    results = [
        result
        for contrast in CONTRASTS
        for result in make_both_results(GRAPHS, contrast=contrast, **settings)
    ]
    return build_summary(
        (
            replace(
                result, provenance={**result.provenance, "notes": [MARKUP, FORMULA], "cautions": [MARKUP]}
            )
            for result in results
        ),
        GRAPHS,
    )
