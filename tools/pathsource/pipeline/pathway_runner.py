"""The jobs of a pathway-level method for one shard's pathways."""

import heapq
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from pathsource.core.arrays import Bools
from pathsource.core.errors import InputError, UntestableError
from pathsource.core.messages import log
from pathsource.core.options import ExecutionOptions
from pathsource.core.pathway import Pathway
from pathsource.core.results import FAILED, OK
from pathsource.core.study import Study
from pathsource.methods.contract import PathwayAnalysis, PathwayData, PathwayResult
from pathsource.pipeline.causes import PipelineCause


def create_pathway_jobs(
    analysis: PathwayAnalysis, study: Study, pathways: Sequence[Pathway], execution: ExecutionOptions
) -> dict[Pathway, Callable[[], PathwayResult]]:
    """Return the thread-safe job of each pathway of this shard, by descending cost."""
    pathways = sorted(pathways, key=lambda pathway: pathway.pathway_id)
    masks = [pathway.mask_genes(study.rows) for pathway in pathways]
    costs = list(map(analysis.estimate_cost, pathways, masks, strict=True))
    return {
        pathways[index]: partial(
            _analyse_pathway, analysis, study, pathways[index], masks[index], execution.strict
        )
        for index in assign_shard(costs, *execution.shard)
    }


def assign_shard(costs: Sequence[float], shard_number: int, shard_count: int) -> list[int]:
    """Return the indices of the items of shard `shard_number` (from 1), by descending cost.

    Items are assigned by the longest-processing-time rule: each goes to the shard with the smallest load.
    """
    loads = [(0.0, number) for number in range(1, min(shard_count, len(costs)) + 1)]
    indices = []
    for index in sorted(range(len(costs)), key=lambda index: -costs[index]):
        load, number = loads[0]
        heapq.heapreplace(loads, (load + costs[index] + 1, number))
        if number == shard_number:
            indices.append(index)
    return indices


def _analyse_pathway(
    analysis: PathwayAnalysis, study: Study, pathway: Pathway, is_measured: Bools, strict: bool
) -> PathwayResult:
    genes = np.array(pathway.genes, dtype=object)[is_measured]
    counts = {"n_genes": len(is_measured), "n_measured": len(genes)}
    try:
        if len(genes) < analysis.options.min_genes:
            raise UntestableError(f"fewer than {analysis.options.min_genes} measured genes")
        rows = list(map(study.rows.__getitem__, genes))
        result = analysis.analyse_pathway(PathwayData(pathway, is_measured, genes, study.values[rows], rows))
    except UntestableError as reason:
        return PathwayResult({**counts, "status": str(reason)}, {})
    except Exception as error:
        description = f"{type(error).__name__}: {error}"
        if strict:
            raise InputError(
                f"pathway {pathway.pathway_id} failed. Without --strict, the others would finish. "
                f"Cause: {description}.",
                PipelineCause.PATHWAY_FAILED,
                pathway_id=pathway.pathway_id,
            ) from error
        log.warning("pathway %s failed (%s). The others continue.", pathway.pathway_id, description)
        return PathwayResult({**counts, "status": FAILED + description}, {})
    return result._replace(row={**counts, "status": OK, "caution": result.caution, **result.row})
