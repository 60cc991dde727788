import sys

import pandas as pd
import pytest

from pathsource.demo.simulation import PLANTED
from tests.platforms.support import run_process

pytestmark = pytest.mark.integration


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_demo_finds_its_planted_genes(checkout, tmp_path, source):
    package = f"git+{checkout.as_uri()}"
    if source == "wheel":
        run_process("uv", "build", "--out-dir", tmp_path, cwd=checkout)
        [package] = tmp_path.glob("*.whl")
    run_process("uv", "venv", "--python", sys.executable, cwd=tmp_path)
    run_process("uv", "pip", "install", "--python", ".venv", package, cwd=tmp_path)
    run_process(tmp_path / ".venv" / "bin" / "pathsource", "demo", "--out", "demo", cwd=tmp_path)
    genes = pd.read_parquet(tmp_path / "demo" / "genes.parquet")
    assert set(genes["symbol"][genes["n_core"] > 0]) == {gene.symbol for gene in PLANTED}
    assert not list(tmp_path.glob(".venv/**/pathsource/**/*.nbi"))
