"""Migration of stored files to the current format. No other module knows the earlier formats.

Format 1 was written by release 0.1.0, and format 2 by release 0.2.0.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from pathsource.core.messages import log
from pathsource.core.options import Contrast
from pathsource.core.study import UNMAPPED

Record = dict[str, Any]

_TABLES_SINCE_FORMAT_2 = ("renamed", "gene_tests", "gene_values", "enrichment")
_FORMAT_1_MARKS = {  # the first of these files that an output holds tells which command wrote it
    "inputs/samples.tsv": "demo",
    "steps/graphs.zip": "run",
    "pathways.parquet": "combine-results",
    "semgsa_pathways.parquet": "sem-gsa",
    "sourceset_pathways.parquet": "source-set",
}


def migrate_expression_record(record: Record) -> Record:
    """Return the record of a prepared matrix in the current format.

    A `scale` of "estimate" means that the count scale must be estimated from the stored values.
    """
    if record["format_version"] > 2:
        return record
    if record["format_version"] == 1:
        scale: Record | str | None = "estimate"
    elif scale := record["scale"]:
        stored = record["scale"]
        scale = {"pseudocount": stored["floor"], "count_scales": stored["worths"], "source": stored["source"]}
    left_out = [
        [kind, reason, UNMAPPED if reason == "not in the ID map" else "", names]
        for kind, reason, names in record["left_out"]
    ]
    return {**record, "scale": scale, "left_out": left_out}


def infer_graph_database(attributes: Mapping[str, str]) -> str | None:
    """Return the database of a graph that records no `sources`: only graphs from KGML had a checksum."""
    return "KEGG" if attributes.get("source_checksum") else None


def infer_writing_command(names: Sequence[str], read_file: Callable[[str], bytes]) -> str:
    """Return the command that wrote the files `names`, for an output that does not record it."""
    for name, command in _FORMAT_1_MARKS.items():
        if name in names:
            return command
    return "moralize-triangulate" if b'"edge_preset"' in read_file(names[0]) else "kegg-to-graph"


def migrate_result(
    tables: Mapping[str, pa.Table], record: Record, schemas: Mapping[str, pa.Schema]
) -> tuple[dict[str, pa.Table], Record]:
    """Return a method's tables and record in the current format. Columns that were not stored are null."""
    tables = dict(tables)
    if record["format_version"] > 2:
        return tables, record
    if record["format_version"] == 1:
        record = _migrate_format_1_record(record)
        tables |= {name: schemas[name].empty_table() for name in _TABLES_SINCE_FORMAT_2}
    elif (gene_tests := tables.get("gene_tests")) is not None:
        t = gene_tests["t"].to_numpy()
        equivalent_t = t if record["term_df"] == 1 else np.sqrt(t)  # the degrees of freedom were not stored
        tables["gene_tests"] = gene_tests.append_column("equivalent_t", pa.array(equivalent_t))
    record = record | {"contrast": Contrast().to_record() | record["contrast"]}
    record |= {"processing": {}, "sources": [_assign_role(source) for source in record["sources"]]}
    return {name: _add_null_columns(table, schemas[name]) for name, table in tables.items()}, record


def _migrate_format_1_record(record: Record) -> Record:
    stored = record["contrast"]
    levels = [stored["reference"], stored["target"]]
    contrast = Contrast.from_record(Contrast().to_record() | stored).with_groups(*levels)
    caution = (
        f"Contrast {contrast.id} was stored by pathsource 0.1.0, without gene tests or enrichment, so it is "
        "ranked on the methods' own p-values and counts. Run the methods again for the default ranks."
    )
    log.warning("%s", caution)
    return record | {
        "contrast": contrast.to_record(),
        "sources": [],
        "cautions": [caution, *record["notes"]],  # its notes included its cautions
        "term": contrast.variable,
        "term_df": 1,
        "is_two_groups": True,
        "levels": levels,
    }


def _assign_role(source: Record) -> Record:
    is_gene_names = source["name"] in ("HGNC", "NCBI Gene", "Own gene names")
    return source | {"role": "gene_names" if is_gene_names else "pathways"}


def _add_null_columns(table: pa.Table, schema: pa.Schema) -> pa.Table:
    columns = [
        table[field.name] if field.name in table.schema.names else pa.nulls(len(table), field.type)
        for field in schema
    ]
    return pa.table(columns, schema.names)
