"""How well the expected pathway's sample scores separate the groups, beside ssGSEA and GSVA."""

from functools import cache

import gseapy
import numpy as np
from scipy import stats

from pathsource.core.pathway import Networks
from pathsource.expression.prepared_matrix import load_expression
from pathsource.graphs.loading import load_pathways
from pathsource.graphs.options import SourceOptions
from pathsource.identifiers.matching import match_pathways
from pathsource.pipeline.sample_scoring import score_samples
from tests.benchmarks.validation.data import load_human_kegg
from tests.benchmarks.validation.page import format_table
from tests.studies import read_tsv

LABEL_COLUMNS = {"WikiPathways": "wikipathways", "KEGG": "pathways"}
METHODS = {"ours": "**pathsource**", "ssgsea": "ssGSEA", "gsva": "GSVA"}


@cache
def _load_graphs(shared, database):
    if database == "KEGG":
        return load_human_kegg(shared)
    data = shared / "data"
    graphs = min(data.glob("open-pathways/wikipathways-*"))
    return load_pathways(
        SourceOptions(graphs=graphs, gene_names=data / "id-maps" / "Homo_sapiens.gene_info.gz"),
        must_resolve_ids=True,
    )


def measure_separation(shared, _rng):
    """Yield each method's AUROC of treated against control, for each study and database."""
    truth = read_tsv(shared / "data" / "known-causes" / "truth.tsv")
    for study in truth.query("kind != 'disease'").itertuples():
        directory = shared / "data" / study.directory
        expression = load_expression(directory / "expression.tsv.gz", directory / "samples.tsv")
        groups = read_tsv(directory / "samples.tsv", "sample").set_index("sample")["group"]
        matrix = expression.to_frame().dropna().rename("G{}".format)  # GSEApy needs IDs that are no numbers
        for database, column in LABEL_COLUMNS.items():
            pathways, matches = match_pathways(expression, _load_graphs(shared, database))
            ours = score_samples(expression, pathways, matches, Networks(), 5)["pathway_scores"]
            scores = {"ours": ours.set_index("pathway_id")}
            expected = scores["ours"].index.intersection(getattr(study, column).split(","))
            if expected.empty:
                continue
            sets = {
                pathway.pathway_id: [f"G{gene}" for gene in pathway.genes]
                for pathway in pathways
                if pathway.pathway_id in expected
            }
            for method in ("ssgsea", "gsva"):
                table = getattr(gseapy, method)(matrix, sets, min_size=1, max_size=5000, threads=1).res2d
                scores[method] = table.pivot(index="Term", columns="Name", values="ES").astype(float)
            for method, table in scores.items():
                values = table.loc[expected].to_numpy()
                is_treated = (groups[table.columns] == "treated").to_numpy()
                wins = stats.mannwhitneyu(values[:, is_treated], values[:, ~is_treated], axis=1).statistic
                aurocs = wins / is_treated.sum() / (~is_treated).sum()
                directed = {"up": aurocs, "down": 1 - aurocs}.get(study.pathway_direction, np.nan)
                yield {
                    "database": database,
                    "method": method,
                    "either direction": np.maximum(aurocs, 1 - aurocs).mean(),
                    "known direction": np.mean(directed),
                }


def build_report(run):
    means = run("separation", measure_separation, run.shared).groupby(["method", "database"]).mean()
    rows = [
        {"Mean AUROC": title}
        | {
            f"{database}, {name}": f"{means.loc[(method, database), name]:.3f}"
            for database in LABEL_COLUMNS
            for name in means
        }
        for method, title in METHODS.items()
    ]
    return {"sample-scores": format_table(rows)}
