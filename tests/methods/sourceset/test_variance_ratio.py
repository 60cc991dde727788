"""A group that is noisier in all genes is not a change in any pathway."""

import numpy as np
import pytest

import pathsource
from tests.studies import make_frames


@pytest.fixture
def get_significant_sets(tmp_path):
    """Test 20 sets of 20 genes, with a target SD of 1.5 throughout, and of 6 in set 0."""
    is_target = np.arange(40) >= 20
    values = np.random.default_rng(0).normal(size=(400, 40)) * np.where(is_target, 1.5, 1)
    values[:20, is_target] *= 4
    matrix, sheet = make_frames(values + 8, is_target)
    file = tmp_path / "sets.gmt"
    sets = matrix.index.to_numpy().reshape(20, 20)
    file.write_text("".join("\t".join([str(index), "", *genes]) + "\n" for index, genes in enumerate(sets)))

    def run_source_set(**options):
        pathways = pathsource.source_set(file, matrix, sheet, reference="a", **options)["pathways"]
        return set(pathways.query("q_value <= 0.01")["pathway_id"])

    return run_source_set


def test_only_the_set_with_its_own_change_in_variance_is_significant(get_significant_sets):
    assert get_significant_sets() == {"0"}


@pytest.mark.parametrize("options", [{"keep_variance_ratio": True}, {"covariance": "ridge"}])
def test_the_common_ratio_can_be_kept(get_significant_sets, options):
    assert len(get_significant_sets(**options)) > 10
