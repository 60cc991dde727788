"""Storage of a method's result as `<method>_<table>.parquet`, in a directory or a zip."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import cast

import pyarrow as pa

from pathsource.core.errors import InputError
from pathsource.core.results import RESULT_FORMAT, Provenance, Result, SampleScores
from pathsource.graphs.formats.graphml import make_file_stem
from pathsource.io.archives import iter_members
from pathsource.io.manifest import MANIFEST, read_manifest_checksums
from pathsource.io.migrations import migrate_result
from pathsource.io.output import restore_interrupted_output
from pathsource.io.parquet import read_parquet, serialise_parquet
from pathsource.io.tsv import serialise_tsv
from pathsource.methods.registry import METHODS
from pathsource.pipeline.causes import PipelineCause
from pathsource.pipeline.sample_scoring import parse_scores

_REMEDY = f"Give the --out of {' or '.join(method.command for method in METHODS.values())}."


def serialise_result(result: Result) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of each file of `result`. Its first table is also written as TSV."""
    method = result.provenance["method"]
    record = {**result.provenance, "seed": result.provenance["options"]["seed"]}
    for name, table in result.tables.items():
        yield f"{method}_{name}.parquet", serialise_parquet(table, record, RESULT_FORMAT)
    name, table = next(iter(result.tables.items()))
    yield f"{method}_{name}.tsv", serialise_tsv(table)


def get_contrast_directory(result: Result) -> str:
    """Return the directory name of the result's contrast. An ID with a file's extension gets a hash."""
    name = result.provenance["contrast"]["id"]
    return make_file_stem(name + "~" * name.lower().endswith((".zip", ".parquet", ".json")))


def read_results(path: Path) -> list[Result]:
    """Return each method's result in a directory or zip. The output of `pathsource run` holds several."""
    return [output for output in read_outputs(path) if isinstance(output, Result)]


def read_outputs(path: Path) -> list[Result | SampleScores]:
    """Return the methods' results and the sample scores in a directory or zip."""
    files = _read_verified_files(path)
    scores = parse_scores(files, str(path))
    results: list[Result | SampleScores] = [scores] if scores else []
    for name, method in METHODS.items():
        schemas = method.get_schemas()
        first_table = next(iter(schemas))
        for file_name in files:
            if file_name.rpartition("/")[2] == f"{name}_{first_table}.parquet":
                prefix = file_name.removesuffix(f"{first_table}.parquet")
                results.append(_read_result(files, path, prefix, schemas))
    if not results:
        raise InputError(f"{path} holds no result. {_REMEDY}", PipelineCause.NO_RESULT)
    return results


def _read_result(files: dict[str, bytes], path: Path, prefix: str, schemas: dict[str, pa.Schema]) -> Result:
    file_names = {name: f"{prefix}{name}.parquet" for name in schemas}
    stored = {
        name: read_parquet(files[file_name], f"{path}: {file_name}")
        for name, file_name in file_names.items()
        if file_name in files
    }
    _, record = next(iter(stored.values()))
    for name, (table, table_record) in stored.items():
        if not record or table_record != record or not {*table.schema.names} <= {*schemas[name].names}:
            raise InputError(
                f"{path}: {file_names[name]} is not from the run that wrote the rest. Run it again.",
                PipelineCause.MODIFIED_RESULT,
            )
    tables, record = migrate_result(
        {name: table for name, (table, _) in stored.items()}, record or {}, schemas
    )
    for name, schema in schemas.items():
        if name not in tables or tables[name].schema.names != schema.names:
            raise InputError(
                f"{path} lacks all or part of {file_names[name]}. Run the tool that wrote it again.",
                PipelineCause.INCOMPLETE_RESULT,
            )
    del record["format_version"]
    return Result(
        {name: tables[name].cast(schema) for name, schema in schemas.items()}, cast(Provenance, record)
    )


def _read_verified_files(path: Path) -> dict[str, bytes]:
    if not path.is_dir():
        return {member.name: member.data for member in iter_members(path)}
    restore_interrupted_output(path)
    checksums = read_manifest_checksums(path)
    if checksums is None:
        raise InputError(
            f"{path} has no {MANIFEST}, so it is no finished result. {_REMEDY}",
            PipelineCause.INCOMPLETE_RESULT,
        )
    files = {name: (path / name).read_bytes() for name in checksums if name.endswith(".parquet")}
    for name, data in files.items():
        if hashlib.sha256(data).hexdigest() != checksums[name]:
            raise InputError(
                f"{path / name} has changed since it was written. Run the tool again.",
                PipelineCause.MODIFIED_RESULT,
            )
    return files
