"""`pathsource demo`: the complete pipeline on the simulated study."""

from collections.abc import Mapping, Sequence
from contextlib import chdir
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from pathsource import steps
from pathsource.commands import COMMANDS
from pathsource.core.messages import log
from pathsource.demo.simulation import PLANTED, generate_demo_files
from pathsource.demo.synthetic_networks import ACTIVE_RECEPTOR, compute_activities
from pathsource.io.output import check_output, write_files
from pathsource.summary.tables import Summary

_STUDY = {
    "kgml": "inputs/kgml",
    **{
        name: f"inputs/{name}.tsv"
        for name in ("gene_names", "expression", "samples", "regulons", "signalling")
    },
    "reference": "control",
}


def run_demo(keywords: Mapping[str, Any]) -> str:
    """Write the study and its results to `keywords["out"]`. Return a table of planted and detected genes."""
    arguments = COMMANDS["run"].parse_keywords({**_STUDY, **keywords})
    output_directory = arguments.values["out"]
    check_output(output_directory, "demo")
    inputs = dict(steps.prefix_files("inputs", generate_demo_files().items()))
    with TemporaryDirectory() as directory, chdir(directory):
        write_files(Path(directory), inputs.items(), "demo")
        summary, files = steps.run_step("run", arguments)
    write_files(output_directory, chain(inputs.items(), files() if files else ()), "demo")
    log.info("wrote %s; start with report.html.", output_directory)
    return f"{_format_recovery_table(summary)}\n\n{_format_activity_table(summary)}"


def _format_recovery_table(summary: Summary) -> str:
    genes = summary.get_table("pathway_genes").to_pylist()
    rows = [("Pathway", "SEMgsa adj. p", "Planted", "Found (primary)", "Found (core)")]
    for pathway in summary.get_table("pathways").to_pylist():
        pathway_genes = [gene for gene in genes if gene["pathway_id"] == pathway["pathway_id"]]
        symbols = (
            [gene.symbol for gene in PLANTED if pathway["pathway_id"] in gene.pathway_ids],
            [gene["symbol"] for gene in pathway_genes if gene["role"] == "primary"],
            [gene["symbol"] for gene in pathway_genes if gene["is_core"]],
        )
        p_adjusted = pathway["semgsa_p_adjusted"]
        planted, primary, core = (" ".join(sorted(symbol_list)) or "-" for symbol_list in symbols)
        rows.append(
            (
                pathway["title"],
                "not tested" if p_adjusted is None else f"{p_adjusted:.2g}",
                planted,
                primary,
                core,
            )
        )
    return _align_columns(rows)


def _format_activity_table(summary: Summary) -> str:
    """Tabulate the receptor and the factors whose activity, but not expression, was changed."""
    activities = compute_activities()
    directions = {1: "activated", 0: "unclear", -1: "inhibited"}
    rows = [("Changed in activity alone", "Planted", "Found", "Rank")]
    for gene in summary.get_table("genes").to_pylist():
        if gene["symbol"] == ACTIVE_RECEPTOR:
            direction = directions[int(np.sign(gene["activity"] or 0))]
            rows.append((ACTIVE_RECEPTOR, directions[1], direction, f"{gene['rank']} of the causes"))
    for regulator in summary.get_table("regulators").to_pylist():
        if sign := activities.get(symbol := regulator["symbol"]):
            rank = f"{regulator['rank']} of the regulators"
            rows.append((symbol, directions[sign], regulator["direction"], rank))
    return _align_columns(rows)


def _align_columns(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)
