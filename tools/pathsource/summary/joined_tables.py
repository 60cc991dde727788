"""The summary tables that join the results of all methods."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from pathsource.core.results import GENES, OK, TEXT, get_gene_labels
from pathsource.methods.enrichment.analysis import call_directions
from pathsource.methods.gene_sets import list_row_values, truncate_rows
from pathsource.methods.rank_scores import WITHOUT_REGULATORS
from pathsource.methods.registry import METHODS
from pathsource.methods.regulators.summary import RegulatorSummary
from pathsource.methods.summary_part import SummaryPart
from pathsource.summary.ranking import add_method_evidence, classify_standing, rank_pathways, score_gene_tests

Parts = Mapping[str, SummaryPart]  # by method

MAX_GENE_PATHWAYS = 50  # listed for each gene


def build_pathway_gene_table(parts: Parts) -> pd.DataFrame:
    """Return a row for each measured gene of each tested pathway."""
    keys = ["pathway_id", "gene_id"]
    method_tables = [
        part.result["genes"][[*keys, *part.pathway_gene_names]].rename(columns=part.pathway_gene_names)
        for part in parts.values()
        if part.pathway_gene_names
    ]
    table = pd.concat(method_tables or [pd.DataFrame(columns=keys)]).groupby(keys).first().reset_index()
    table = table.join(_get_titles(parts), on="pathway_id")
    return table.join(_get_measured_genes(parts), on="gene_id")


def build_pathway_table(parts: Parts, pathway_genes: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """Return a row for each pathway. Those without enrichment scores follow, sorted by p-value."""
    table = _get_titles(parts).to_frame()
    pathway_parts = _select_pathway_parts(parts)
    for name, part in pathway_parts.items():
        table = table.join(part.result["pathways"].set_index("pathway_id").add_prefix(f"{name}_"))
        table = table.join(part.build_pathway_columns(pathway_genes))
    p_values = [f"{name}_p_value" for name in pathway_parts]
    table["q_value"] = table[f"{next(iter(pathway_parts))}_q_value"] if pathway_parts else np.nan
    scores = _rank_scored_pathways(parts)
    table = table.rename_axis("pathway_id").join(scores.assign(rank=range(len(scores))))
    table = table.sort_values(["rank", *p_values, "pathway_id"])
    is_ranked = table["rank"].notna() | table[p_values].notna().any(axis=1)
    unscored = pathway_genes[~pathway_genes["pathway_id"].isin(scores.index.tolist())]
    table = table.assign(
        **_impute_fold_changes(table, unscored) if len(unscored) else {},
        rank=is_ranked.cumsum().where(is_ranked),
    )
    return table.assign(standing=classify_standing(table, alpha)).reset_index()


def build_gene_table(
    parts: Parts, pathways: pd.DataFrame, pathway_genes: pd.DataFrame, significant: list[str]
) -> pd.DataFrame:
    """Return a row for each tested or ranked gene. Ties go by |t|, then by the methods' `gene_order`."""
    tests = _unite_tables(parts, "gene_tests", "gene_id")
    table = tests.merge(
        _get_measured_genes(parts), "outer", left_index=True, right_index=True, suffixes=("", "_in_graphs")
    )
    table = table.assign(
        symbol=table["symbol"].fillna(table["symbol_in_graphs"]),
        log_fc=table["log_fc"].fillna(table["log_fc_in_graphs"]),
        is_measured=True,
    )
    if regulators := _get_regulator_part(parts):
        columns = ["symbol", "source_score", "activity", "regulators", "is_supported"]
        table = table.merge(
            regulators.build_gene_evidence()[columns],
            "outer",
            left_index=True,
            right_index=True,
            suffixes=("", "_in_networks"),
        )
        table["symbol"] = table["symbol"].fillna(table["symbol_in_networks"])
        is_ranked = table["source_score"].notna()
    else:
        table = table.assign(source_score=score_gene_tests(tests), is_supported=False)
        is_ranked = table["is_ranked"].eq(True)
    is_ranked |= pd.Index(pathway_genes["gene_id"].unique()).get_indexer(table.index) >= 0
    evidence = []
    for part in _select_pathway_parts(parts).values():
        method_columns = part.build_gene_columns(significant)
        table = table.assign(**dict(method_columns.items()))  # type: ignore[arg-type]
        evidence.append(part.compute_source_evidence())
    weights = regulators.weights if regulators else WITHOUT_REGULATORS
    table = table.assign(
        is_ranked=is_ranked,
        is_measured=table["is_measured"].eq(True),
        source_score=add_method_evidence(table["source_score"].where(is_ranked), evidence, weights),
        change=table["t"].abs(),
        pathway_ids=_list_gene_pathways(parts, table.index, pathways, pathway_genes),
    ).rename_axis("gene_id")
    order = ["is_ranked", "source_score", "change"]
    order += [name for part in reversed(list(parts.values())) for name in part.gene_order]
    table = table.sort_values([*order, "gene_id"], ascending=[*(False for _ in order), True])
    ranks = table["is_ranked"].cumsum().where(table["is_ranked"])
    return table.assign(
        rank=ranks, is_likely_source=ranks.eq(1) & table["is_supported"].eq(True)
    ).reset_index()


def sort_by_pathway_rank(table: pd.DataFrame, pathways: pd.DataFrame) -> pd.DataFrame:
    """Sort the rows of `table` stably into the order of `pathways`."""
    positions = pd.Index(pathways["pathway_id"]).get_indexer(pd.Index(table["pathway_id"]))
    return table.iloc[np.argsort(positions, kind="stable")].reset_index(drop=True)


def build_left_out_table(parts: Parts) -> pd.DataFrame:
    """Return the excluded samples and genes, and the pathways that a method could not test."""
    rows = [part.result["left_out"].drop(columns="contrast") for part in parts.values()]
    for name, part in _select_pathway_parts(parts).items():
        untested = part.result["pathways"].loc[lambda pathways: pathways["status"] != OK]
        reasons = [f"{METHODS[name].title}: {status}" for status in untested["status"]]
        rows.append(
            pd.DataFrame({"kind": "pathway", "name": untested["pathway_id"], "reason": reasons}, dtype=str)
        )
    return pd.concat(rows).drop_duplicates().sort_values(["kind", "reason", "name"])


def _rank_scored_pathways(parts: Parts) -> pd.DataFrame:
    scores = _unite_tables(parts, "enrichment", "pathway_id", excluded=["contrast", "title", "gene_ids"])
    genes = _get_measured_genes(parts)
    labels = dict(zip(genes.index.tolist(), get_gene_labels(genes.reset_index()).tolist(), strict=True))
    if regulators := _get_regulator_part(parts):
        evidence = regulators.result["pathway_evidence"].set_index("pathway_id").drop(columns="contrast")
        evidence["regulator"] = [held[0] if len(held) else None for held in evidence["regulators"]]
        scores = rank_pathways(scores.join(evidence), regulators.weights)
    else:
        scores = rank_pathways(scores.assign(regulator=scores["regulator_id"].map(labels)))
    leading = [[labels[gene] for gene in gene_ids] for gene_ids in scores["leading_gene_ids"]]
    return scores.assign(leading_genes=pd.Series(leading, scores.index, object))


def _list_gene_pathways(
    parts: Parts, genes: pd.Index, pathways: pd.DataFrame, pathway_genes: pd.DataFrame
) -> np.ndarray:
    """Return, for each of `genes`, the IDs of the best-ranked `pathways` that hold it."""
    scored = _unite_arrow_tables(parts, "enrichment", "pathway_id")
    members = scored["gene_ids"].combine_chunks()
    pairs = [(members.flatten(), scored["pathway_id"].take(members.value_parent_indices()))]
    pairs.append((pa.array(pathway_genes["gene_id"], TEXT), pa.array(pathway_genes["pathway_id"], TEXT)))
    gene_ids, pathway_ids = pa.array(genes, TEXT), pa.array(pathways["pathway_id"], TEXT)
    coordinates = np.hstack(
        [
            [
                pc.index_in(gene_column, gene_ids).fill_null(-1),
                pc.index_in(pathway_column, pathway_ids).fill_null(-1),
            ]
            for gene_column, pathway_column in pairs
        ]
    ).astype(np.int32)
    rows, columns = coordinates[:, (coordinates >= 0).all(axis=0)]
    membership = csr_array((np.ones(len(rows)), (rows, columns)), shape=(len(genes), len(pathways)))
    lists = list_row_values(truncate_rows(membership, MAX_GENE_PATHWAYS), pathway_ids).cast(GENES)
    return np.asarray(lists.to_numpy(zero_copy_only=False))


def _impute_fold_changes(table: pd.DataFrame, unscored: pd.DataFrame) -> dict[str, pd.Series[Any]]:
    """Return `direction` and `mean_log_fc`, computed from `log_fc` for pathways without scores."""
    means = unscored.groupby("pathway_id")["log_fc"].mean()
    rows = means.index.get_indexer(pd.Index(unscored["pathway_id"]))
    membership = csr_array((np.ones(len(rows)), (rows, np.arange(len(rows)))))
    directions = call_directions(membership, unscored["log_fc"].to_numpy(), means.to_numpy())
    columns = {"direction": pd.Series(directions, means.index).where(means.notna()), "mean_log_fc": means}
    return {name: table[name].where(table[name].notna(), column) for name, column in columns.items()}


def _get_regulator_part(parts: Parts) -> RegulatorSummary | None:
    return next((part for part in parts.values() if isinstance(part, RegulatorSummary)), None)


def _select_pathway_parts(parts: Parts) -> Parts:
    return {name: part for name, part in parts.items() if "pathways" in part.result.tables}


def _get_titles(parts: Parts) -> pd.Series[str]:
    if pathway_parts := _select_pathway_parts(parts):
        return _unite_tables(pathway_parts, "pathways", "pathway_id")["title"]
    return _unite_tables(parts, "enrichment", "pathway_id")["title"]


def _get_measured_genes(parts: Parts) -> pd.DataFrame:
    return _unite_tables(parts, "measured", "gene_id")[["symbol", "log_fc"]]


def _unite_tables(parts: Parts, name: str, key: str, excluded: Sequence[str] = ()) -> pd.DataFrame:
    """Unite the table `name` of all methods on `key`. Results that have enrichment take precedence."""
    table = _unite_arrow_tables(parts, name, key).drop_columns(excluded)
    frame: pd.DataFrame = table.to_pandas(use_threads=False)
    return frame.drop_duplicates(key).set_index(key).sort_index()


def _unite_arrow_tables(parts: Parts, name: str, key: str) -> pa.Table:
    results = sorted((part.result for part in parts.values()), key=lambda result: not result.has_enrichment)
    first, *others = (result.tables[name] for result in results)
    return pa.concat_tables([first, *(other for other in others if not other[key].equals(first[key]))])
