"""Studies with a known answer, under their true labels and under shuffled labels."""

from functools import cache

import numpy as np
import pandas as pd

from pathsource.core.options import Contrast, MethodOptions
from pathsource.expression.gene_statistics import GeneStatistics
from pathsource.expression.prepared_matrix import load_expression
from pathsource.expression.study_builder import build_study
from pathsource.graphs.loading import load_pathways
from pathsource.graphs.networks.alignment import align_networks
from pathsource.graphs.networks.loading import load_networks
from pathsource.graphs.options import NetworkOptions, SourceOptions
from pathsource.identifiers.matching import match_pathways
from pathsource.methods.contract import StudyResources
from pathsource.methods.enrichment.analysis import compute_enrichment as score_pathways
from pathsource.methods.rank_scores import WITH_REGULONS
from pathsource.methods.registry import METHODS
from pathsource.methods.regulators.analysis import find_regulators
from pathsource.pipeline.runner import run_study_method
from pathsource.pipeline.study_tables import build_study_tables
from pathsource.stats.linear_models import fit_genes
from pathsource.summary.combine import build_summary
from pathsource.summary.ranking import rank_pathways
from tests.benchmarks.validation.data import load_human_kegg
from tests.benchmarks.validation.trials import run_pathway_method
from tests.studies import read_tsv

_DRAWS = 300  # candidate shuffles
_OPTIONS = MethodOptions()


@cache
def load_known_answers(shared):
    """Return each study's kind, theme, known answers and peer scores, indexed by study."""
    directory = shared / "data" / "known-causes"
    answers = read_tsv(directory / "truth.tsv").set_index("study")
    return answers.join(pd.read_csv(directory / "peers.tsv", sep="\t", index_col="study"))


@cache
def load_graphs(shared, database):
    """Return the human pathways of `database`, "kegg" or "wikipathways", under NCBI Gene IDs."""
    if database == "kegg":
        return load_human_kegg(shared)
    archive = shared / "data" / "open-pathways" / "wikipathways-20260822-gpml-Homo_sapiens.zip"
    return load_pathways(SourceOptions(graphs=archive, gene_names=_get_gene_names(shared)))


@cache
def load_human_networks(shared):
    """Return CollecTRI and SIGNOR. Every study has NCBI Gene IDs, so one alignment serves them all."""
    directory = shared / "data" / "networks"
    options = NetworkOptions(
        regulons=directory / "collectri.csv.gz", signalling=directory / "signor_2024.tsv.gz"
    )
    networks = load_networks(options, SourceOptions(gene_names=_get_gene_names(shared)))
    matrix = load_expression(get_study_directory(shared, "hoxa1_kd") / "expression.tsv.gz")
    return align_networks(networks, matrix, *match_pathways(matrix, load_human_kegg(shared)))


def read_sheet(shared, name):
    return read_tsv(get_study_directory(shared, name) / "samples.tsv", "sample", "block")


def build_studies(shared, name, sheet, contrasts):
    """Yield one study per contrast on `sheet`, built as the commands do."""
    expression = load_expression(get_study_directory(shared, name) / "expression.tsv.gz", sheet)
    return (build_study(expression, contrast, load_human_kegg(shared)) for contrast in contrasts)


def build_labelled_studies(shared, name, labellings):
    """Yield one study per treated mask, shape (n_samples,), in `labellings`."""
    sheet = read_sheet(shared, name)
    columns = {
        f"labels{index}": np.where(is_treated, "treated", "control")
        for index, is_treated in enumerate(labellings)
    }
    blocks = ("block",) if "block" in sheet else ()
    contrasts = [Contrast(reference="control", variable=column, covariates=blocks) for column in columns]
    return build_studies(shared, name, sheet.assign(**columns), contrasts)


def read_true_labels(shared, name):
    return (read_sheet(shared, name)["group"] == "treated").to_numpy()


def draw_shuffled_labels(shared, name, rng):
    """Return distinct within-block shuffles, shape (n_shuffles, n_samples).

    The true labelling is excluded, and complementary labellings count as one.
    """
    sheet = read_sheet(shared, name)
    labels = read_true_labels(shared, name)
    drawn = np.tile(labels, (_DRAWS, 1))
    for block_indices in sheet.groupby(sheet.get("block", np.zeros(len(sheet)))).indices.values():
        drawn[:, block_indices] = rng.permuted(drawn[:, block_indices], axis=1)
    distinct = {(shuffle ^ shuffle[0]).tobytes(): shuffle for shuffle in drawn}
    distinct.pop((labels ^ labels[0]).tobytes(), None)
    return np.array(list(distinct.values()))


def compute_table_statistics(study):
    """Return the statistics of a limma table of `study`: no sample weights, and no residuals."""
    fit = fit_genes(study.values, study.design, study.observed, np.ones(study.values.shape[1]))
    return GeneStatistics.from_table(
        study.genes, fit.t, fit.log_fc, fit.p_value, study.values.mean(axis=1), is_signed=True
    )


def compute_enrichment(shared, study):
    """Return KEGG's `enrichment` table with q-values, indexed by pathway ID, without running a method."""
    scores = build_study_tables(study, load_human_kegg(shared), _OPTIONS).tables["enrichment"].to_pandas()
    return rank_pathways(scores.set_index("pathway_id"))


def collect_resources(shared, database, genes):
    """Return the pathways of `database` and the networks, for a study that measures `genes`."""
    pathways = load_graphs(shared, database)
    ranked = [pathway for pathway in pathways if pathway.mask_genes(genes).sum() >= _OPTIONS.min_genes]
    return StudyResources(pathways, ranked, load_human_networks(shared))


def rank_statistics(statistics, resources):
    """Return the ranked pathways by ID and the regulators by symbol, at less cost than a whole summary."""
    tables = find_regulators(statistics, resources, _OPTIONS).tables
    columns = (
        score_pathways(statistics, resources, _OPTIONS).tables["enrichment"] | tables["pathway_evidence"]
    )
    pathways = rank_pathways(pd.DataFrame(_convert_arrays(columns)).set_index("pathway_id"), WITH_REGULONS)
    regulators = pd.DataFrame(_convert_arrays(tables["regulators"]))
    return pathways.assign(rank=range(1, len(pathways) + 1)), regulators.set_index("symbol")


def summarise_study(shared, study, database="kegg", pathway_methods=(), seed=0):
    """Return the summary of find-regulators and of `pathway_methods`; only SourceSet affects a rank."""
    pathways = load_graphs(shared, database)
    options = MethodOptions(seed=seed)
    tables = build_study_tables(study, pathways, options, networks=load_human_networks(shared))
    results = [
        run_pathway_method(method, study, pathways, method.options(seed=seed), tables)
        for method in map(METHODS.get, pathway_methods)
    ]
    return build_summary([*results, run_study_method(METHODS["regulators"], tables, options)]).comparisons[0]


def _convert_arrays(columns):
    return {
        name: column.to_pylist() if hasattr(column, "to_pylist") else column
        for name, column in columns.items()
        if name != "gene_ids"
    }


def get_study_directory(shared, name):
    return shared / "data" / load_known_answers(shared).loc[name, "directory"]


def _get_gene_names(shared):
    return shared / "data" / "id-maps" / "Homo_sapiens.gene_info.gz"
