"""Recovery of known source genes by SourceSet in the paper's scenarios, a chain and the demo."""

import io
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import pathsource
from pathsource.demo.simulation import PLANTED, generate_demo_files
from pathsource.io.output import write_files
from tests.benchmarks.validation.page import format_table
from tests.benchmarks.validation.rates import estimate_rate
from tests.benchmarks.validation.scenarios import (
    build_chain,
    build_scenario,
    read_simulation,
    simulate_recovery,
)
from tests.benchmarks.validation.trials import ALPHA

RUNS = 500
NULL_RUNS = 1000
CHAIN_RUNS = 300
DEMO_SEEDS = 90
ESTIMATORS = ("auto", "ridge", "mle")
SIZES = (25, 10, 5)
INTENSITIES = (1.2, 1.6, 2)
TABLE_2 = {"ridge": {25: 0.8, 10: 2.2, 5: 1.2}, "mle": {25: 0.4, 10: 0.8, 5: 2.2}}  # percent of 500 runs
SETTINGS = [*product((2, 3), INTENSITIES, SIZES), *product([4], [None], (50, 25, 10))]
CHANGES = {"Mean, by 3 SD": (3, 1), "Mean, by 10 SD": (10, 1), "SD, fourfold": (0, 4)}


def build_report(runs):
    simulation = read_simulation(runs.shared)

    def simulate_scenario(number, intensity, size, count):
        """Run every estimator on the same normal draws, and the default estimator on skewed draws."""
        name = f"Scenario {number}, {intensity}, n {size}"
        case = build_scenario(simulation, number, intensity)
        rows_by_estimator = _group_by_estimator(
            runs(name, simulate_recovery, case, size, ESTIMATORS, False, count)
        )
        return rows_by_estimator | {
            "auto, skewed": runs(f"{name}, skewed", simulate_recovery, case, size, ["auto"], True, count)
        }

    null = []
    primary = []
    core = []
    downstream = []
    for size in SIZES:
        rows_by_estimator = simulate_scenario(1, None, size, NULL_RUNS)
        error_rates = {
            name: estimate_rate(~rows["primary_exact"]).format_percent()
            for name, rows in rows_by_estimator.items()
        }
        null.append({"n": size} | error_rates | {f"{name}, paper": TABLE_2[name][size] for name in TABLE_2})
    for number, intensity, size in SETTINGS:
        label = {"Scenario": number, "Intensity": intensity or "", "n": size}
        rows_by_estimator = simulate_scenario(number, intensity, size, RUNS)
        exact = {
            name: estimate_rate(rows["primary_exact"]).format_percent()
            for name, rows in rows_by_estimator.items()
        }
        containment_rate = estimate_rate(rows_by_estimator["auto"]["primary_holds_source"]).format_percent()
        primary.append(label | exact | {"auto, source within": containment_rate})
        core.append(label | _format_core_cells({name: rows_by_estimator[name] for name in ESTIMATORS}))
    for (change, amounts), size in product(CHANGES.items(), (100, 30, 10)):
        rows = runs(
            f"Chain, {change}, n {size}",
            simulate_recovery,
            build_chain(*amounts),
            size,
            ESTIMATORS[:2],
            False,
            CHAIN_RUNS,
        )
        downstream.append({"Change": change, "n": size} | _format_core_cells(_group_by_estimator(rows)))
    demo = _group_by_estimator(runs("Demo", simulate_demo_recovery, range(DEMO_SEEDS), ESTIMATORS[:2]))
    downstream.append({"Change": "The demo", "n": 30} | _format_core_cells(demo))
    tables = {"null": null, "primary": primary, "core": core, "leaks": downstream}
    return {f"sourceset-{name}": format_table(rows) for name, rows in tables.items()}


def simulate_demo_recovery(seeds, estimators, _rng):
    """Yield, per seed and estimator, how significant pathways' core genes compare with the planted genes."""
    planted = {(pathway, gene.gene_id) for gene in PLANTED for pathway in gene.pathway_ids}
    with TemporaryDirectory() as directory:
        write_files(Path(directory), generate_demo_files().items(), "demo")
        graphs = pathsource.kegg_to_graph(
            Path(directory, "kgml"), gene_names=Path(directory, "gene_names.tsv")
        )
    for seed, estimator in product(seeds, estimators):
        files = generate_demo_files(seed)
        matrix = pd.read_csv(io.BytesIO(files["expression.tsv"]), sep="\t", index_col=0)
        sheet = pd.read_csv(io.BytesIO(files["samples.tsv"]), sep="\t")
        result = pathsource.source_set(graphs, matrix, sheet, reference="control", covariance=estimator)
        pathways = result["pathways"]
        genes = result["genes"]
        significant = pathways["pathway_id"][pathways["p_adjusted"] < ALPHA]
        genes = genes[genes["is_core"].eq(True) & genes["pathway_id"].isin(significant)]
        core = set(zip(genes["pathway_id"], genes["gene_id"], strict=True))
        yield {
            "run": seed,
            "estimator": estimator,
            "core_exact": core == planted,
            "core_false": bool(core - planted),
        }


def _group_by_estimator(rows):
    return dict(iter(rows.groupby("estimator", sort=False)))


def _format_core_cells(rows_by_estimator):
    columns = {"exact": "core_exact", "false gene": "core_false"}
    return {
        f"{name}, {title}": estimate_rate(rows[column]).format_percent()
        for name, rows in rows_by_estimator.items()
        for title, column in columns.items()
    }
