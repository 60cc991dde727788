from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pathsource.pipeline.sample_views import (
    compute_adjusted_values,
    compute_level_means,
    compute_principal_components,
    select_shown_samples,
)
from tests.studies import make_design, make_term_design, seeds


@given(seeds, st.integers(2, 30), st.integers(3, 30))
def test_components_are_the_leading_eigenvectors_of_the_samples(seed, genes, samples):
    values = np.random.default_rng(seed).standard_normal((genes, samples))
    centred = values - values.mean(axis=1, keepdims=True)
    variances, axes = (array.T[::-1][:2] for array in np.linalg.eigh(centred.T @ centred))
    actual, explained = compute_principal_components(values)
    np.testing.assert_allclose(np.abs(actual), np.abs(axes) * np.sqrt(variances)[:, None], atol=1e-6)
    np.testing.assert_allclose(explained, variances / np.sum(centred**2))


def test_one_gene_has_one_component():
    actual, explained = compute_principal_components(np.array([[1.0, 2, 6]]))
    np.testing.assert_allclose(actual, [[-2, -1, 3], [0, 0, 0]])
    assert explained == [1, 0]


@pytest.mark.parametrize(
    ("sizes", "shown"), [((50, 10), (50, 10)), ((900, 4), (30, 4)), ((99, 99), (30, 30))]
)
def test_a_heatmap_shows_each_group_however_small(sizes, shown):
    design = make_design(*sizes)
    assert tuple(np.bincount(design.is_target[select_shown_samples(design)])) == shown


def test_a_quantity_of_many_values_shows_evenly_spaced_samples_and_no_means():
    design = make_term_design(np.arange(100, 700))
    assert np.ptp(np.diff(np.flatnonzero(select_shown_samples(design)))) <= 1
    assert select_shown_samples(design).sum() == 60
    assert compute_level_means(SimpleNamespace(design=design)) is None


def test_adjusting_removes_an_unbalanced_batch_and_masks_imputed_cells():
    batch, observed = np.array([0, 0, 0, 1, 0, 1, 1, 1]), np.arange(8)[None] != 2
    design = make_design(4, 4, factors={"batch": batch.astype(str)})
    study = SimpleNamespace(
        design=design, values=(5.0 * batch + 2 * design.is_target)[None], observed=observed
    )
    np.testing.assert_allclose(compute_adjusted_values(study, [0]), [[-1, -1, np.nan, -1, 1, 1, 1, 1]])
