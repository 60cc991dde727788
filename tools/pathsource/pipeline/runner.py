"""Execution of one method on one contrast."""

import json
import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any, cast

import pyarrow as pa

from pathsource._version import __version__
from pathsource.core.declaration import Options
from pathsource.core.errors import InputError
from pathsource.core.messages import log
from pathsource.core.options import ExecutionOptions, MethodOptions
from pathsource.core.pathway import Pathway
from pathsource.core.results import FAILED, OK, Result, StudyRecord, describe_pathway_cautions
from pathsource.core.study import Study
from pathsource.graphs.selection import select_pathways
from pathsource.methods.contract import PathwayResult
from pathsource.methods.method import Method, PathwayMethod, StudyMethod
from pathsource.pipeline.causes import PipelineCause
from pathsource.pipeline.pathway_runner import create_pathway_jobs
from pathsource.pipeline.result_tables import (
    PathwayResults,
    build_contrast_table,
    build_detail_table,
    build_pathway_table,
)
from pathsource.pipeline.study_tables import StudyTables

NEEDS_SAMPLES = "needs samples"  # the status of each pathway in a run from gene statistics


class PathwayRun:
    """A method on the pathways in `pathway_ids`, or on all: its `jobs`, and the assembly of their outputs."""

    def __init__(
        self,
        method: PathwayMethod,
        study: Study,
        pathways: Sequence[Pathway],
        options: MethodOptions,
        execution: ExecutionOptions,
        pathway_ids: Sequence[str] = (),
    ) -> None:
        selected = select_pathways(pathways, pathway_ids)
        self._method = method
        self._shard = execution.shard
        self._analysis = method.load_analysis()(study, pathways, options)
        for note in self._analysis.notes:
            log.warning("%s", note)
        self.jobs = create_pathway_jobs(self._analysis, study, selected, execution)

    def build_result(self, outputs: Iterable[PathwayResult], study_tables: StudyTables) -> Result:
        """Return the result from the `outputs` of `jobs`, in their order."""
        results = sorted(zip(self.jobs, outputs, strict=True), key=lambda pair: pair[0].pathway_id)
        contrast_id = study_tables.record["contrast"]["id"]
        tables = {
            name: build_pathway_table(schema, contrast_id, results, is_complete=self._shard[1] == 1)
            if name == "pathways"
            else build_detail_table(name, schema, contrast_id, results, study_tables.symbols)
            for name, schema in self._method.load_schemas().items()
        }
        for caution in describe_pathway_cautions(tables["pathways"]):
            log.warning("%s", caution)
        _log_status_summary(results, self._method.title)
        return _build_result(
            self._method,
            tables,
            study_tables,
            {**asdict(self._analysis.options), "permutations": self._analysis.resamples},
            cautions=self._analysis.notes,
            shard=self._shard,
            scheme=self._analysis.scheme,
        )


def skip_pathway_method(
    method: PathwayMethod, study_tables: StudyTables, options: MethodOptions, shard: tuple[int, int]
) -> Result:
    """Return the result of `method` for a study without samples: a status for each pathway of `shard`."""
    shard_number, shard_count = shard
    pathways = select_pathways(study_tables.resources.pathways, study_tables.pathway_ids)
    results = []
    for pathway in sorted(pathways, key=lambda pathway: pathway.pathway_id)[shard_number - 1 :: shard_count]:
        is_measured = pathway.mask_genes(study_tables.statistics.rows)
        row = {"status": NEEDS_SAMPLES, "n_genes": len(is_measured), "n_measured": int(is_measured.sum())}
        results.append((pathway, PathwayResult(row, {})))
    schemas = method.load_schemas()
    tables = {name: schema.empty_table() for name, schema in schemas.items()}
    contrast_id = study_tables.record["contrast"]["id"]
    tables["pathways"] = build_pathway_table(schemas["pathways"], contrast_id, results, is_complete=False)
    log.info("%s needs samples, so it tested no pathway.", method.title)
    return _build_result(method, tables, study_tables, asdict(options), shard=shard)


def run_study_method(method: StudyMethod, study_tables: StudyTables, options: Options) -> Result:
    """Run `method` on the gene statistics of `study_tables`."""
    result = method.load_analysis()(study_tables.statistics, study_tables.resources, options)
    for caution in result.cautions:
        log.warning("%s", caution)
    contrast_id = study_tables.record["contrast"]["id"]
    tables = {
        name: build_contrast_table(schema, contrast_id, result.tables[name])
        for name, schema in method.load_schemas().items()
    }
    settings = asdict(study_tables.options) | asdict(options)
    study_tables = study_tables._replace(record=cast(StudyRecord, {**study_tables.record, **result.record}))
    return _build_result(method, tables, study_tables, settings, notes=result.notes, cautions=result.cautions)


def _build_result(
    method: Method,
    tables: dict[str, pa.Table],
    study_tables: StudyTables,
    options: Mapping[str, Any],
    *,
    notes: Sequence[str] = (),
    cautions: Sequence[str] = (),
    shard: tuple[int, int] = (1, 1),
    scheme: str | None = None,
) -> Result:
    record = study_tables.record
    provenance = {
        "tool_version": __version__,
        "method": method.name,
        "options": {**options, "pathways": study_tables.pathway_ids},
        "shard": shard,
        "scheme": scheme,
        **record,
        "notes": [*record["notes"], *notes, *record["cautions"], *cautions],
        "cautions": [*record["cautions"], *cautions],
    }
    return Result(tables | study_tables.tables, json.loads(json.dumps(provenance)))  # as a file returns it


def _log_status_summary(results: PathwayResults, method_title: str) -> None:
    statuses = Counter(result.row["status"] for _, result in results)
    tested_count = statuses.pop(OK, 0)
    reasons = "; ".join(f"{count}: {status}" for status, count in statuses.most_common(3))
    if statuses and not tested_count and all(status.startswith(FAILED) for status in statuses):
        raise InputError(
            f"every pathway failed. Please report it, with the log of --strict --debug. Causes: {reasons}.",
            PipelineCause.ALL_PATHWAYS_FAILED,
        )
    log.log(
        logging.INFO if tested_count or not results else logging.WARNING,
        "%s tested %s of %s pathways%s.",
        method_title,
        tested_count,
        len(results),
        f" ({reasons})" if reasons else "",
    )
