"""The benchmarks. Each takes the number of repeats, and yields one table of docs/performance.md."""

import shutil
import sys
from pathlib import Path

from tests.benchmarks.speed import inputs
from tests.benchmarks.speed.inputs import AIRWAY, COVID, KGML, LEUKEMIA, WIKIPATHWAYS, WORK
from tests.benchmarks.speed.measure import measure_in_turns, measure_usage
from tests.platforms.engine import PIPELINE, install_nextflow
from tests.studies import SHARED, format_options

HERE = Path(__file__).parent
EXECUTABLES = Path(sys.executable).parent
R_SECONDS = {"source_set": (6900, 12700), "sem_gsa": (69, 142)}  # CPU, on two other machines


def build_command(tool, options, executables=EXECUTABLES, is_cold=False):
    """Return the command line of `tool`. Each installation has its own cache, which `is_cold` empties."""
    name = "current" if executables == EXECUTABLES else "baseline"
    cache = WORK / f"cache-{name}{'-cold' * is_cold}"
    out = WORK / f"out-{name}-{tool}"
    command = [executables / "pathsource", tool, *format_options(options), "--quiet", f"--out={out}"]
    clear_cache = ["sh", "-c", 'rm -rf "$PATHSOURCE_CACHE" && exec "$@"', "sh"] * is_cold
    return ["env", f"PATHSOURCE_CACHE={cache}", *clear_cache, *command]


def compare_with_baseline(repeats):
    baseline = inputs.install_baseline()
    cases = [
        ("The README's command on airway", WIKIPATHWAYS | AIRWAY, False, repeats),
        ("The same with an empty cache", WIKIPATHWAYS | AIRWAY, True, repeats),
        ("The README's command on COVID-19", WIKIPATHWAYS | COVID, False, 1),
        ("Leukaemia on KGML", KGML | LEUKEMIA, False, repeats),
        ("Leukaemia on 15,000 gene sets", {"graphs": inputs.prepare_gene_sets(15_000)} | LEUKEMIA, False, 1),
    ]
    for executables in (EXECUTABLES, baseline):  # fills the caches
        for options in (WIKIPATHWAYS | AIRWAY, KGML | LEUKEMIA):
            measure_usage(build_command("run", options, executables))
    for name, options, is_cold, count in cases:
        commands = [
            build_command("run", options, executables, is_cold) for executables in (EXECUTABLES, baseline)
        ]
        yield _format_ratio(name, "0.2.0", *measure_in_turns(commands, count))


def compare_with_peers(repeats):
    peers = [inputs.install_peers(), HERE / "peers.py"]
    gene_sets = inputs.prepare_wikipathways_sets()
    counts = inputs.prepare_symbol_counts()
    statistics = WORK / "limma.tsv"
    prior = {"graphs": gene_sets, "regulons": inputs.COLLECTRI}
    limma, chain, from_table, from_counts = measure_in_turns(
        [
            ["Rscript", HERE / "limma.R", counts, AIRWAY["samples"], statistics],
            [*peers, "score_statistics", statistics, gene_sets, inputs.COLLECTRI],
            build_command("run", prior | {"statistics": statistics}),
            build_command("run", prior | AIRWAY | {"expression": counts}),
        ],
        repeats,
    )
    yield _format_ratio("Airway's statistics to the report; ULM and prerank", "Peers", from_table, chain)
    chain = chain._replace(wall=chain.wall + limma.wall)
    yield _format_ratio("Airway's counts to the report; limma, ULM and prerank", "Peers", from_counts, chain)
    cohort = inputs.prepare_cohort(1000)
    gene_sets = inputs.prepare_gene_sets(300)
    ours = measure_usage(build_command("score-samples", {"graphs": gene_sets, "expression": cohort}))
    for method in ("ssgsea", "gsva"):
        theirs = measure_usage([*peers, "score_samples", method, cohort, gene_sets])
        yield _format_ratio(f"Scores of 300 sets in 1,000 samples; `{method}`", "Peers", ours, theirs)


def measure_growth(_repeats):
    cells = {
        "graphs": inputs.prepare_gene_sets(300),
        "reference": "control",
        "pseudobulk": "sample",
        "split_by": "cell_type",
    }
    cases = {
        "`run`, 1,500 to 15,000 gene sets": [
            build_command("run", LEUKEMIA | {"graphs": inputs.prepare_gene_sets(count)})
            for count in (1500, 15_000)
        ],
        "`run`, 2 to 20 cell types": [
            build_command("run", cells | {"expression": inputs.prepare_cell_types(count)})
            for count in (2, 20)
        ],
        "`score-samples`, 300 to 3,000 samples": [
            build_command(
                "score-samples", {"graphs": inputs.prepare_kegg(), "expression": inputs.prepare_cohort(count)}
            )
            for count in (300, 3000)
        ],
    }
    for name, commands in cases.items():
        small, large = measure_in_turns(commands, 1)
        yield {
            "Tenfold input": name,
            "Wall time grows": f"{large.wall / small.wall:.1f}",
            "Memory grows": f"{large.megabytes / small.megabytes:.1f}",
            "Larger input, s": f"{large.wall:.0f}",
            "Larger input, MB": f"{large.megabytes:,.0f}",
        }


def compare_interfaces(_repeats):
    options = {name: str(value) for name, value in (KGML | LEUKEMIA).items()}
    directory = WORK / "nextflow"
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    names = {"expression": "matrix", "samples": "input"}
    parameters = [part for name, value in options.items() for part in (f"--{names.get(name, name)}", value)]
    cache = f"PATHSOURCE_CACHE={WORK / 'cache-current'}"
    script = f"import pathsource; pathsource.run(**{options}, out={str(directory / 'python')!r})"
    command, python, nextflow = measure_in_turns(
        [
            build_command("run", options),
            ["env", cache, sys.executable, "-c", script],
            [
                "env",
                "-C",
                directory,
                cache,
                install_nextflow(),
                "run",
                PIPELINE,
                "--outdir",
                "out",
                *parameters,
            ],
        ],
        1,
    )
    yield _format_ratio("Leukaemia on KGML, in Python", "The command", python, command)
    yield _format_ratio("The same in Nextflow", "The command", nextflow, command)


def estimate_against_r(repeats):
    cases = {"source_set": inputs.prepare_kegg(), "sem_gsa": SHARED / "reference" / "semgsa" / "graphs.zip"}
    for function, graphs in cases.items():
        command = [sys.executable, HERE / "in_process.py", function, graphs, *LEUKEMIA.values()]
        seconds = min(float(measure_usage(command).stdout) for _ in range(repeats))
        yield {
            "Call": f"`{function}()`",
            "CPU s": f"{seconds:.2f}",
            "R's CPU s": " to ".join(f"{r_seconds:,}" for r_seconds in R_SECONDS[function]),
            "Times faster, estimated": " to ".join(
                f"{r_seconds / seconds:,.0f}" for r_seconds in R_SECONDS[function]
            ),
        }


def _format_ratio(name, other_name, ours, other):
    return {
        "Work": name,
        "Ratio": f"**{ours.wall / other.wall:.2f}**",
        "Wall s": f"{ours.wall:.1f}",
        f"{other_name}, wall s": f"{other.wall:.1f}",
    }


PARTS = {
    "baseline": compare_with_baseline,
    "peers": compare_with_peers,
    "growth": measure_growth,
    "interfaces": compare_interfaces,
    "r": estimate_against_r,
}
