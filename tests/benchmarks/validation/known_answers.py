"""Ranks of the known pathways, regulators and causes in 48 studies, beside peers and mismatch controls.

A score is a geometric mean over the studies that have the label; lower is better. Its mismatch control scores
the same labels in the studies that share no theme and no label with them, and should be high.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pathsource.expression.gene_statistics import GeneStatistics
from tests.benchmarks.validation import enrichment_rates
from tests.benchmarks.validation.known_studies import (
    build_labelled_studies,
    collect_resources,
    compute_table_statistics,
    load_known_answers,
    rank_statistics,
    read_true_labels,
    summarise_study,
)
from tests.benchmarks.validation.page import format_table
from tests.benchmarks.validation.rates import estimate_rate

LABEL_COLUMNS = ("pathways", "wikipathways", "regulators", "causes")
_DATABASES = {"pathways": "kegg", "wikipathways": "wikipathways"}  # by label column
_COMPLEXES = {"RELA": "NFKB", "NFKB1": "NFKB", "FOS": "AP1", "JUN": "AP1"}  # which count for their subunits
_SIGNS = {"up": 1, "down": -1, "mixed": 0, "": np.nan}


class Measure(NamedTuple):
    column: str  # of the labels
    peer_prefix: str
    kind: str | None = None  # of the studies
    missing_rank: int | None = None  # None for pathways, which score their mean rank as a percentage


MEASURES = {
    "Regulator": Measure("regulators", "regulator", missing_rank=350),
    "Cause of a stimulus": Measure("causes", "cause", "stimulus", 3000),
    "Manipulated gene": Measure("causes", "cause", "gene", 3000),
    "Pathway, WikiPathways": Measure("wikipathways", "wikipathways"),
    "Pathway, KEGG": Measure("pathways", "kegg"),
}
PEERS = {
    "0_2_0": "pathsource 0.2.0",
    "ulm": "decoupler's ULM",
    "ora": "Over-representation",
    "limma": "limma's t",
}


def split_labels(text):
    labels = set(filter(None, text.split(",")))
    return labels | {_COMPLEXES[label] for label in labels & _COMPLEXES.keys()}


def rank_labels(shared, name, _rng):
    """Yield the rank, in the study `name`, of each label of any study: from its matrix and from its table."""
    answers = load_known_answers(shared)
    [study] = build_labelled_studies(shared, name, [read_true_labels(shared, name)])

    def tabulate_ranks(source, column, ranks, **columns):
        table = pd.DataFrame({"rank": ranks, **columns}).rename_axis("label").reset_index()
        table = table[table["label"].isin(split_labels(",".join(answers[column])))]
        return table.assign(study=name, source=source, column=column, count=len(ranks)).to_dict("records")

    sources = {"matrix": GeneStatistics.from_study(study), "table": compute_table_statistics(study)}
    for column, database in _DATABASES.items():
        resources = collect_resources(shared, database, study.rows)
        for source, statistics in sources.items():
            pathways, regulators = rank_statistics(statistics, resources)
            yield from tabulate_ranks(
                source, column, pathways["rank"], sign=pathways["direction"].map(_SIGNS)
            )
            if database == "wikipathways":
                signs = np.sign(regulators["activity"])
                yield from tabulate_ranks(source, "regulators", regulators["rank"], sign=signs)
    methods = ["sourceset"] if answers.loc[name, "causes"] else []
    genes = summarise_study(shared, study, "wikipathways", methods).genes.dropna(subset="rank")
    yield from tabulate_ranks("matrix", "causes", genes.set_index("symbol")["rank"])
    for symbol in genes["symbol"][genes["is_likely_source"]]:
        yield {"study": name, "source": "matrix", "column": "likely_source", "label": symbol}


def score_measure(ranks, answers, measure):
    """Return the score and the mismatch control of each study that has the labels of `measure`."""
    ranks = ranks[ranks["column"] == measure.column]
    topics = {
        name: {answer["theme"]}.union(*(split_labels(answer[column]) for column in LABEL_COLUMNS))
        for name, answer in answers.iterrows()
    }
    scores = {}
    for name, answer in answers.iterrows():
        if not answer[measure.column] or measure.kind not in (None, answer["kind"]):
            continue
        by_study = ranks[ranks["label"].isin(split_labels(answer[measure.column]))].groupby("study")
        if measure.missing_rank:
            values = by_study["rank"].min().reindex(answers.index, fill_value=measure.missing_rank)
        else:
            values = (100 * by_study["rank"].mean() / by_study["count"].max()).reindex(answers.index)
        mismatched = [other for other in answers.index if not topics[name] & topics[other]]
        scores[name] = {"score": values[name], "control": compute_geometric_mean(values[mismatched])}
    return pd.DataFrame.from_dict(scores, orient="index").dropna(subset="score")


def compute_geometric_mean(values):
    return np.exp(np.log(values).mean())


def format_score_table(ranks, answers):
    rows = []
    for title, measure in MEASURES.items():
        scores = {source: score_measure(part, answers, measure) for source, part in ranks.groupby("source")}
        row = {"Answer (studies)": f"{title} ({len(scores['matrix'])})"}
        for source, heading in {
            "matrix": "**pathsource** (control)",
            "table": "From a table of statistics",
        }.items():
            score, control = compute_geometric_mean(scores[source])
            is_scored = source == "matrix" or measure.column != "causes"
            row[heading] = f"{score:.3g} ({control:,.0f})" if is_scored else ""
        for peer, heading in PEERS.items():
            peer_scores = answers.loc[scores["matrix"].index].get(f"{measure.peer_prefix}_{peer}")
            row[heading] = "" if peer_scores is None else f"{compute_geometric_mean(peer_scores):.3g}"
        rows.append(row)
    return format_table(rows)


def check_answers(ranks, answers):
    """Return, by measure, how often the directions and the likely sources agree with the labels."""
    ranks = ranks[ranks["source"] == "matrix"].join(answers, on="study")

    def select_labelled(column, *label_columns):
        rows = ranks[ranks["column"] == column]
        texts = rows[list(label_columns or [column])].agg(",".join, axis=1)
        return rows[[label in split_labels(text) for label, text in zip(rows["label"], texts, strict=True)]]

    best = select_labelled("regulators").sort_values("rank").drop_duplicates("study").query("rank <= 10")
    is_correct = best["sign"] == best["regulator_direction"].map(_SIGNS)
    pathways = select_labelled("pathways")
    agreement = (pathways["sign"] * pathways["pathway_direction"].map(_SIGNS)).dropna()
    mediators = select_labelled("likely_source", "causes", "regulators").query("causes != ''")
    named_count = len(ranks.query("column == 'likely_source' and causes != ''"))
    return {
        "Known regulators in the top ten with the right sign": f"{is_correct.sum()} of {len(best)}",
        "Known KEGG directions given rightly; oppositely": (
            f"{(agreement > 0).sum()}; {(agreement < 0).sum()} of {len(agreement)}"
        ),
        "Likely sources that are a labelled cause": (
            f"{len(select_labelled('likely_source', 'causes'))} of {named_count}"
        ),
        "Likely sources that are a labelled cause or regulator": f"{len(mediators)} of {named_count}",
    }


def format_null_table(null):
    cases = {
        "Matrices": null.query("case == 'matrix'"),
        "Matrices of paired designs": null.query("case == 'matrix' and is_paired"),
        "Matrices, a fifth of all genes raised": null.query("case == 'raised'"),
        "Tables of statistics": null.query("case == 'table'"),
    }
    columns = {
        "pathway_rate": "Pathways with p < 0.05, %",
        "pathway_tail_rate": "with p < 0.001, %",
        "regulator_rate": "Regulators with p < 0.05, %",
        "has_regulator": "Runs with a significant regulator, %",
    }
    return format_table(
        [
            {"Shuffled labels (runs)": f"{case} ({len(rows)})"}
            | {
                heading: estimate_rate(rows[column], rows["study"]).format_percent(
                    2 if "tail" in column else 1
                )
                for column, heading in columns.items()
            }
            for case, rows in cases.items()
        ]
    )


def _check_planted(planted):
    power = estimate_rate(planted["Two groups"]["p_value"] < enrichment_rates.ALPHA)
    checks = {"Planted by 2 SD at 5 v 5: `enrichment_p_value` below 0.05, %": power.format_percent()}
    for design in ("Trend", "Interaction"):
        recovery = estimate_rate((planted[design]["rank"] <= 3) & planted[design]["is_direction_correct"])
        checks[f"{design} of 3 SD in 20 samples: in the top 3, the right way, %"] = recovery.format_percent()
    return checks


def build_report(runs):
    answers = load_known_answers(runs.shared)

    def run_per_study(label, function, names, *arguments):
        parts = [runs(f"{label} {name}", function, runs.shared, name, *arguments) for name in names]
        return pd.concat(parts, ignore_index=True)

    ranks = run_per_study("true", rank_labels, answers.index)
    null = run_per_study("null", enrichment_rates.simulate_null, answers.index)
    planted = {
        design: run_per_study(design, enrichment_rates.simulate_planted, enrichment_rates.BACKGROUNDS, design)
        for design in enrichment_rates.PLANTED_DESIGNS
    }
    checks = check_answers(ranks, answers) | _check_planted(planted)
    check_table = format_table([{"Measure": measure, "Result": result} for measure, result in checks.items()])
    return {
        "known-answers": format_score_table(ranks, answers),
        "rank-checks": f"{check_table}\n\n{format_null_table(null)}",
    }
