import numpy as np
from hypothesis import given

from pathsource.stats.imputation import impute_from_covariates
from tests.studies import make_design, seeds


@given(seeds)
def test_missing_cells_equal_least_squares_predictions(seed):
    rng = np.random.default_rng(seed)
    basis = make_design(8, 8, factors={"batch": list("ab") * 8}, numeric={"age": rng.random(16)}).nuisance
    values = rng.normal(8, 1, (5, 16))
    observed = rng.random(values.shape) > 0.3
    observed[:, :6] = True
    actual = impute_from_covariates(np.where(observed, values, np.nan), observed, basis)
    for gene, mask in enumerate(observed):
        centred = values[gene] - values[gene, mask].mean()
        predicted = basis @ np.linalg.lstsq(basis[mask], centred[mask])[0]
        np.testing.assert_allclose(actual[gene], np.where(mask, centred, predicted), atol=1e-5)
