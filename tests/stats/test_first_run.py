import pandas as pd
import pytest

from tests.platforms.support import TEST_DATA, run_process

pytestmark = pytest.mark.integration


def test_compiled_and_cached_kernels_give_identical_results(tmp_path):
    study = ("--graphs=graphs.zip", "--expression=expression.tsv", "--samples=samples.tsv")
    for name in ("compiled", "loaded"):
        command = ("source-set", *study, "--formula=~ batch + age", "--term=age", "--out", tmp_path / name)
        run_process(*command, cwd=TEST_DATA, env={"PATHSOURCE_CACHE": tmp_path / "cache"})
    for table in ("sourceset_pathways.parquet", "sourceset_components.parquet"):
        compiled, loaded = (pd.read_parquet(tmp_path / name / table) for name in ("compiled", "loaded"))
        pd.testing.assert_frame_equal(compiled, loaded, check_exact=True)
