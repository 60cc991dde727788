"""Cached loaders of the public studies and pathways."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import pandas as pd

from pathsource.core.options import Contrast
from pathsource.expression.prepared_matrix import load_expression
from pathsource.expression.study_builder import build_study
from pathsource.graphs.file_sources import read_pathways
from pathsource.graphs.kgml_conversion import convert_kgml
from pathsource.identifiers.matching import collect_graph_genes
from pathsource.stats.linear_models import fit_genes


class StudySource(NamedTuple):
    directory: str
    reference: str
    target: str
    pairs: tuple[str, ...] = ()  # the column that pairs the samples
    needs_map: bool = False


STUDIES = {
    "Leukaemia": StudySource("all_leukemia", "NEG", "BCR/ABL"),
    "COVID-19": StudySource("gse172114_covid", "non_critical", "critical"),
    "Colorectal": StudySource("gse4183_colorectal", "control", "disease"),
    "Cardiomyopathy": StudySource("gse1145_cardiomyopathy", "control", "disease"),
    "Prostate": StudySource("gse6956c_prostate_paired", "control", "disease", pairs=("patient",)),
    "Airway": StudySource("airway_counts_paired", "control", "treated", pairs=("cell_line",), needs_map=True),
    "HOXA1": StudySource("gse37704_hoxa1_kd_counts", "control_sirna", "hoxa1_kd", needs_map=True),
    "NCI-60": StudySource("nci60_p53", "WT", "MUT", needs_map=True),
}


@cache
def load_human_kegg(shared):
    return convert_kgml([shared / "data" / "kgml" / "hsa.zip"])


@cache
def load_paper_graphs(shared):
    """Return the SEMgsa paper's 225 graphs, keyed by title."""
    return {
        pathway.title: pathway for pathway in read_pathways(shared / "reference" / "semgsa" / "graphs.zip")
    }


@cache
def load_full_study(shared, name, swapped=False):
    """Build the study `name` with all its genes, as the commands do."""
    source = STUDIES[name]
    reference, target = (source.target, source.reference) if swapped else (source.reference, source.target)
    contrast = Contrast(reference=reference, target=target, covariates=source.pairs)
    return build_study(_load_study_expression(shared, source), contrast, _load_all_pathways(shared))


@cache
def load_pathway_study(shared, name):
    """Build the study `name` restricted to pathway genes, which is faster to permute."""
    study = load_full_study(shared, name)
    genes = tuple(sorted(study.rows.keys() & collect_graph_genes(_load_all_pathways(shared))))
    values = study.values[[study.rows[gene] for gene in genes]]
    return replace(study, genes=genes, values=values, fit=fit_genes(values, study.design))


@cache
def load_macrophage_counts(shared):
    """Return the pathway genes, their counts, shape (12, n_genes), and the treated mask, shape (12,)."""
    directory = shared / "data" / "known-answers" / "ifng_macrophage"
    sheet = pd.read_table(directory / "samples.tsv")
    counts = pd.read_table(directory / "expression.tsv.gz", index_col=0).rename(str).groupby(level=0).sum()
    genes = sorted(collect_graph_genes(load_human_kegg(shared)).intersection(counts.index))
    return genes, counts.loc[genes, sheet["sample"]].to_numpy(int).T, (sheet["group"] == "treated").to_numpy()


def _load_all_pathways(shared):
    return [*load_human_kegg(shared), *load_paper_graphs(shared).values()]


@cache
def _load_study_expression(shared, source):
    directory = shared / "data" / "studies" / source.directory
    id_map = shared / "data" / "id-maps" / "Homo_sapiens.gene_info.kegg_genes.gz"
    return load_expression(
        directory / "expression.tsv.gz", directory / "samples.tsv", id_map if source.needs_map else None
    )
