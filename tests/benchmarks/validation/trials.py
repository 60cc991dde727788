"""Single runs of a method on a simulated study, through the commands' pathway runner."""

from dataclasses import replace
from itertools import compress

import numpy as np

from pathsource.core.design import Design
from pathsource.core.notes import NoteCollector
from pathsource.core.options import Contrast, ExecutionOptions
from pathsource.core.results import OK
from pathsource.core.study import Study
from pathsource.expression.options import MatrixOptions
from pathsource.expression.preprocessing.contrast_values import compute_contrast_logs, prepare_contrast_values
from pathsource.expression.preprocessing.normalisation import is_variable
from pathsource.expression.preprocessing.preparation import preprocess_matrix
from pathsource.expression.readers.matrix import Matrix
from pathsource.methods import registry
from pathsource.methods.semgsa import SemGsaOptions
from pathsource.methods.semgsa.analysis import SemGsa
from pathsource.methods.sourceset import SourceSetOptions
from pathsource.methods.sourceset.analysis import SourceSet
from pathsource.pipeline.pathway_runner import create_pathway_jobs
from pathsource.pipeline.runner import PathwayRun
from pathsource.pipeline.study_tables import build_study_tables
from pathsource.stats.linear_models import fit_genes

ALPHA = 0.05
METHODS = {
    "sem-gsa": SemGsaOptions(),
    "source-set": SourceSetOptions(),
    "semgraph": SemGsaOptions(test="semgraph"),
}


def build_two_group_design(is_target, **factors):
    return Design.from_two_groups(
        samples=tuple(f"s{number:03}" for number in range(len(is_target))),
        is_target=np.asarray(is_target),
        factors={name: list(map(str, levels)) for name, levels in factors.items()},
    )


def build_log_study(genes, values, is_target, **factors):
    """Build a study from log `values`, shape (n_genes, n_samples), dropping residually constant genes."""
    design = build_two_group_design(is_target, **factors)
    keep = is_variable(design.residualise(values).T)
    return _fit_study(design, tuple(compress(genes, keep)), values[keep])


def preprocess_study(genes, values, is_target, **factors):
    """Build a study from `values`, shape (n_samples, n_genes), with scale detection and preprocessing."""
    design = build_two_group_design(is_target, **factors)
    notes = NoteCollector()
    samples = list(design.samples)
    matrix = Matrix(
        label="the trial",
        genes=list(genes),
        samples=samples,
        values=values.copy(),
        sheet=None,
        file_order=samples,
    )
    _, prepared = preprocess_matrix(matrix, MatrixOptions(), None, notes)
    rows = {gene: [row] for row, gene in enumerate(prepared.ids)}
    logs = compute_contrast_logs(prepared.values, prepared.kind, prepared.scale, design, rows, notes)
    return _fit_study(design, *prepare_contrast_values(logs, design, None, notes))


def _fit_study(design, genes, values, observed=None, _absent_from=None):
    contrast = Contrast(reference="reference", target="target", id="trial")
    fit = fit_genes(values, design, observed)
    return Study(contrast=contrast, design=design, genes=genes, values=values, observed=observed, fit=fit)


def refit_study(study, **changes):
    study = replace(study, **changes)
    return replace(study, fit=fit_genes(study.values, study.design, study.observed))


def drop_covariates(study):
    return refit_study(study, design=replace(study.design, factors={})) if study.design.factors else study


def shift_genes(study, shifts):
    """Return `study` with `shifts[gene]` added to each listed gene in the target group."""
    values = study.values.copy()
    for gene, shift in shifts.items():
        values[study.rows[gene], study.design.is_target] += shift
    return refit_study(study, values=values)


def analyse_study(options, study, pathways, rng):
    """Return the result of each testable pathway by ID, with the method's seed drawn from `rng`."""
    options = replace(options, seed=int(rng.integers(2**31)))
    if isinstance(options, SourceSetOptions):
        method = SourceSet(study, pathways, options)
    else:
        study = drop_covariates(study) if options.test == "semgraph" else study
        method = SemGsa(study, pathways, options)
    jobs = create_pathway_jobs(method, study, pathways, ExecutionOptions(strict=True))
    results = {pathway.pathway_id: job() for pathway, job in jobs.items()}
    return {name: result for name, result in sorted(results.items()) if result.row["status"] == OK}


def run_pathway_method(method, study, pathways, options, study_tables):
    run = PathwayRun(method, study, pathways, options, ExecutionOptions(strict=True))
    return run.build_result((job() for job in run.jobs.values()), study_tables)


def run_method(method, study, pathways):
    declared = registry.METHODS["sourceset" if method == "source-set" else "semgsa"]
    tables = build_study_tables(study, pathways, METHODS[method])
    return run_pathway_method(declared, study, pathways, METHODS[method], tables)


def compute_p_values(method, study, pathways, rng):
    """Return one row per testable pathway. `p_component` <= alpha if SourceSet rejects any hypothesis."""
    return [
        {
            "method": method,
            "pathway": pathway,
            "p_value": result.row["p_value"],
            "p_component": result.row.get("p_component", np.nan),
        }
        for pathway, result in analyse_study(METHODS[method], study, pathways, rng).items()
    ]


def sample_items(items, count, rng):
    """Return `count` items sampled without replacement, or all items shuffled if there are fewer."""
    return [items[index] for index in rng.permutation(len(items))[:count]]
