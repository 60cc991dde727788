"""SourceSet (Salviato, Djordjilović, Chiogna and Romualdi 2019) as a per-pathway analysis."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np

from pathsource.core.arrays import Bools, Floats, find_true_cells
from pathsource.core.errors import UntestableError
from pathsource.core.pathway import Pathway
from pathsource.core.study import Study
from pathsource.expression.preprocessing.group_variance import remove_variance_ratio
from pathsource.methods.contract import PathwayData, PathwayResult
from pathsource.methods.sourceset import SourceSetOptions
from pathsource.methods.sourceset.family_tests import BASE_HYPOTHESIS_COUNT, FamilyTests
from pathsource.methods.sourceset.hypotheses import (
    CoreHypotheses,
    Hypotheses,
    build_core_hypotheses,
    build_gene_set_hypotheses,
    build_hypotheses,
)
from pathsource.methods.sourceset.likelihood import GroupRatios
from pathsource.methods.sourceset.ridge_bias import RidgeBiasCheck, find_competing_sources
from pathsource.methods.sourceset.set_matrices import (
    GeneSets,
    SetLayout,
    estimate_ridge,
    has_mle,
    is_within_limits,
)
from pathsource.stats.chordal.junction import build_junction_forest
from pathsource.stats.chordal.triangulation import find_pathway_cliques, get_recorded_preset
from pathsource.stats.imputation import balance_missingness, impute_from_covariates, impute_from_genes

MIN_SAMPLES = 6
MIN_RESIDUAL_DF = 2
LOW_POWER_NOTE = (
    "With so few samples, SourceSet sees only very strong changes: an empty primary set says nothing."
)
_ROLES = np.array(["none", "secondary", "primary"], dtype=object)


class SourceSet:
    """The primary, secondary and core genes of each pathway in one study."""

    def __init__(self, study: Study, pathways: Sequence[Pathway], options: SourceSetOptions) -> None:
        design = study.design
        self._edges = options.edges or get_recorded_preset(pathways)
        self.study = study
        self.resamples = options.permutations
        self.options = replace(options, edges=self._edges)
        self._tests = FamilyTests(design, options)
        self._ratios = self._tests.ratios
        self._values = study.values
        compares_covariances = isinstance(self._ratios, GroupRatios)
        if compares_covariances and options.covariance == "auto" and not options.keep_variance_ratio:
            self._values = remove_variance_ratio(study.values, design, study.observed)
        self.scheme = self._tests.scheme
        self._drop_priorities = np.random.default_rng(options.seed).random(len(design.samples))
        self._has_enough_samples = (
            len(design.samples) >= MIN_SAMPLES and design.residual_df >= MIN_RESIDUAL_DF
        )
        self.notes = [LOW_POWER_NOTE] if self._tests.has_low_power and self._has_enough_samples else []

    def estimate_cost(self, pathway: Pathway, is_measured: Bools) -> float:
        gene_count = int(is_measured.sum())
        arc_count = int(np.sum(is_measured[pathway.arcs[:, 0]] & is_measured[pathway.arcs[:, 1]]))
        resample_factor = 1 if self.options.covariance == "auto" else max(gene_count, 25)
        return (gene_count + arc_count + 500) * resample_factor

    def analyse_pathway(self, data: PathwayData) -> PathwayResult:
        """Return the `pathways` row and the `genes` and `components` columns of a pathway.

        If the core tests exceed the resource limits, `is_core` and `p_core` are null for the primary genes.
        """
        if not self._has_enough_samples:
            raise UntestableError("too few samples: SourceSet needs 3 v 3, or three pairs")
        data = data._replace(values=self._values[data.rows])
        alpha = self.options.alpha
        covariance = self.options.covariance
        family = self._build_hypotheses(data)
        forest = family.forest
        values = self._compute_residuals(data)
        max_clique = int(forest.cliques.sum(axis=1).max())
        scatters = self._ratios.compute_scatters(values)
        if covariance == "mle" and max_clique > min(scatter.df for scatter in scatters):
            raise UntestableError("mle needs more samples in each group than the largest clique has genes")
        if covariance == "mle" and not has_mle(scatters, forest.cliques):
            raise UntestableError("mle needs genes that vary independently in each group")
        penalty = estimate_ridge(scatters)
        resample_count = self._tests.get_resample_count(len(family.clique))
        if not is_within_limits(family.sets, values.shape[1], resample_count):
            raise UntestableError("too large for so many resamples: give fewer with --permutations")
        sets = GeneSets(values, 0 if covariance == "mle" else penalty, family.layout)
        observed_llr = self._ratios.compute_observed_llr(sets, scatters)
        llr, tests, p_value = self._tests.test_family(family, sets, observed_llr, resample_count)
        bias_check = None
        if covariance == "auto" and max_clique > 1 and tests.p_adjusted.min() <= alpha:
            bias_check = self._create_bias_check(data, values, len(family.clique))
            tests = bias_check.confirm_rejections(tests, llr, sets, family.clique, family.separator)
        primary, secondary = family.find_source_sets(tests.p_adjusted <= alpha)
        p_core = np.full(len(primary), np.nan)
        is_core = np.zeros(len(primary), dtype=bool)
        caution = None
        core_resamples = min(resample_count, self._tests.get_required_resamples(BASE_HYPOTHESIS_COUNT))
        if primary.any() and max_clique == 1:  # a gene set: the core tests are the family's marginal tests
            rows = np.append(0, np.flatnonzero(family.sets[:, primary].any(axis=1)))
            full_rows = np.arange(1, len(rows))
            p_core[primary] = self._tests.adjust_step_down(
                llr[rows, : 1 + core_resamples], full_rows, np.zeros_like(full_rows)
            ).p_adjusted
            is_core = p_core <= alpha
        elif primary.any():
            allowed = primary
            if bias_check:
                allowed = primary | (secondary & find_competing_sources(scatters, primary))
            core = build_core_hypotheses(forest.cliques, primary, allowed)
            if is_within_limits(core.sets, values.shape[1], core_resamples):
                p_core[primary] = self._compute_core_p_values(
                    core, values[core.genes], penalty, core_resamples, bias_check
                )
                is_core = p_core <= alpha
            else:
                is_core = np.where(primary, np.array(None), is_core)  # unknown for the primary genes
                caution = (
                    "its primary set is too large for the core tests, so `is_core` and `p_core` are empty"
                )
        row = {
            "n_components": len(family.clique),
            "max_clique": max_clique,
            "n_primary": int(primary.sum()),
            "n_secondary": int(secondary.sum()),
            "permutations": llr.shape[1] - 1,
            "threshold": tests.threshold,
            "p_component": tests.p_adjusted.min(),
            "p_value": p_value,
        }
        genes = {
            "gene_id": data.genes,
            "role": _ROLES[2 * primary + secondary],
            "is_core": is_core,
            "p_core": p_core,
            "p_value": family.compute_gene_p_values(tests.p_value),
        }
        member_ids = data.genes[find_true_cells(family.sets)[1]].tolist()
        bounds = pairwise([0, *accumulate(family.layout.sizes.tolist())])
        members = np.fromiter((member_ids[start:stop] for start, stop in bounds), dtype=object)
        components = {
            "clique": members[family.clique],
            "separator": members[family.separator],
            "llr": family.subtract_separators(observed_llr),
            "df": self._tests.compute_df(family),
            "p_value": tests.p_value,
            "p_adjusted": tests.p_adjusted,
        }
        return PathwayResult(row, {"genes": genes, "components": components}, caution)

    def _build_hypotheses(self, data: PathwayData) -> Hypotheses:
        cliques = find_pathway_cliques(data.pathway, data.keep, self._edges)
        if np.count_nonzero(cliques) == len(cliques):
            return build_gene_set_hypotheses(len(cliques))
        return build_hypotheses(build_junction_forest(cliques))

    def _compute_residuals(self, data: PathwayData) -> Floats:
        """Return the residuals on the covariates, shape (k, n), with 0 for missing values."""
        design = self.study.design
        values = data.values
        if self.study.observed is not None:
            is_observed = self.study.observed[data.rows]
            sample_count = len(self._drop_priorities)
            if isinstance(self._ratios, GroupRatios):
                priorities = self._drop_priorities[
                    np.add.outer(data.rows, np.arange(sample_count)) % sample_count
                ]
                is_observed = balance_missingness(is_observed, design.tested[:, 0] == 1, priorities)
            values = impute_from_covariates(values, is_observed, design.nuisance)
        return design.residualise(values)

    def _create_bias_check(self, data: PathwayData, values: Floats, hypothesis_count: int) -> RidgeBiasCheck:
        study = self.study
        if study.observed is not None:
            values = impute_from_genes(data.values, study.observed[data.rows], self._ratios.model.basis)
            values = study.design.residualise(values)
        arcs = data.pathway.build_adjacency(self._edges, data.keep)
        return RidgeBiasCheck(
            self._ratios, values, study.fit.z[data.rows], arcs, hypothesis_count, self.options.alpha
        )

    def _compute_core_p_values(
        self,
        core: CoreHypotheses,
        values: Floats,
        penalty: float,
        resample_count: int,
        bias_check: RidgeBiasCheck | None,
    ) -> Floats:
        """Return adjusted p-values, shape (p,), for a change in each primary gene given its neighbours."""
        if self.options.covariance == "mle" and has_mle(self._ratios.compute_scatters(values), core.sets):
            penalty = 0  # otherwise keep the ridge: a neighbourhood can be larger than any clique
        sets = GeneSets(values, penalty, SetLayout(core.sets, core.sort_keys))
        series = self._ratios.resample_llr(sets, resample_count)
        llr = series.compute_llr(resample_count, np.zeros(len(core.sets)))
        tests = self._tests.adjust_step_down(llr, core.with_gene, core.without_gene)
        if bias_check:
            tests = bias_check.select_genes(core.genes).confirm_rejections(
                tests, llr, sets, core.with_gene, core.without_gene
            )
        return tests.p_adjusted
