"""Generators of studies under the null hypothesis.

A case takes a count and a random generator, and returns up to that many factories. Each factory builds a
study from the pathways that will be tested.
"""

from functools import partial

import numpy as np

from tests.benchmarks.validation.trials import build_log_study, preprocess_study

NUISANCE_SD = 2  # the standard deviation of a batch's or subject's effect, in standard deviations of the gene
BACKGROUND_GENE_COUNT = 1500
_MAX_DUPLICATES = 20_000  # after this many consecutive duplicates, the splits are assumed exhausted


def select_gene_rows(genes, pathways):
    """Return the row indices of the pathway genes, plus background genes to estimate weights and priors."""
    pathway_genes = set().union(*(pathway.genes for pathway in pathways))
    step = max(len(genes) // BACKGROUND_GENE_COUNT, 1)
    return [row for row, gene in enumerate(genes) if not row % step or gene in pathway_genes]


def draw_splits(is_target, sizes, count, rng, subjects=None):
    """Return up to `count` distinct splits as sample indices, targets first.

    `sizes` is (n_targets, n_references). The true split and its complement are excluded. With `subjects`,
    whole pairs are sampled and shuffled within pairs.
    """
    indices_by_split = {}
    duplicate_count = 0
    labels = np.arange(sum(sizes)) < sizes[0]
    while len(indices_by_split) < count and duplicate_count < _MAX_DUPLICATES:
        order = rng.permutation(len(is_target))
        if subjects is not None:
            pairs = order[np.argsort(subjects[order], kind="stable")].reshape(-1, 2)
            order = rng.permutation(pairs)[: sizes[0]].T.ravel()
        sample_indices = order[: len(labels)]
        split = frozenset(
            [frozenset(sample_indices[labels].tolist()), frozenset(sample_indices[~labels].tolist())]
        )
        if split in indices_by_split or len(set(is_target[sample_indices] == labels)) == 1:
            duplicate_count += 1
        else:
            indices_by_split[split] = sample_indices
            duplicate_count = 0
    return list(indices_by_split.values())


def make_relabelled_factories(study, sizes, count, rng):
    """Return factories for shuffled splits of `study`. A paired study keeps its covariate."""
    design = study.design
    labels = np.arange(sum(sizes)) < sizes[0]
    subjects = design.compute_strata(design.covariates) if design.covariates else None

    def build_study(sample_indices, pathways):
        rows = select_gene_rows(study.genes, pathways)
        factors = {design.covariates[0]: subjects[sample_indices]} if design.covariates else {}
        return build_log_study(
            [study.genes[row] for row in rows], study.values[np.ix_(rows, sample_indices)], labels, **factors
        )

    return [
        partial(build_study, sample_indices)
        for sample_indices in draw_splits(design.is_target, sizes, count, rng, subjects)
    ]


def make_batch_factories(study, size, majority_size, count, rng):
    """Return factories for `size` v `size` samples in two batches.

    One batch has `majority_size` targets, and the other as many references.
    """
    in_first = np.arange(size) < majority_size
    return _make_block_factories(study, np.concatenate([in_first, ~in_first]).astype(int), count, rng)


def make_paired_factories(study, size, count, rng):
    """Return factories for `size` subjects, each with one target and one reference sample."""
    return _make_block_factories(study, np.tile(np.arange(size), 2), count, rng)


def make_count_factories(genes, size, count, rng):
    """Return factories for `size` v `size` negative-binomial libraries with a tenfold range of depth."""

    def build_study(pathways):
        selected_genes = [genes[row] for row in select_gene_rows(genes, pathways)]
        depths = rng.permutation(np.geomspace(1, 10, 2 * size))
        means = depths[:, None] * rng.lognormal(np.log(50), 2, len(selected_genes))
        shapes = rng.lognormal(np.log(0.3), 0.4, len(selected_genes)) ** -2
        counts = rng.negative_binomial(shapes, shapes / (shapes + means)).astype(float)
        return preprocess_study(selected_genes, counts, np.arange(2 * size) < size)

    return [build_study] * count


def _make_block_factories(study, blocks, count, rng):
    """Return factories that add a random effect per block and gene to real samples; the first half are
    targets.
    """
    gene_sds = study.values.std(axis=1, ddof=1, keepdims=True)

    def build_study(pathways):
        rows = select_gene_rows(study.genes, pathways)
        values = study.values[np.ix_(rows, rng.permutation(study.values.shape[1])[: len(blocks)])]
        effects = NUISANCE_SD * gene_sds[rows] * rng.standard_normal((len(rows), blocks.max() + 1))
        is_target = np.arange(len(blocks)) < len(blocks) // 2
        return build_log_study(
            [study.genes[row] for row in rows], values + effects[:, blocks], is_target, block=blocks
        )

    return [build_study] * count
