"""Pseudobulk sums by sample and cell type equal those of a pandas groupby."""

import anndata
import numpy as np
import pandas as pd
import pytest

from pathsource.core.errors import InputError
from pathsource.core.notes import NoteCollector
from pathsource.expression.options import MatrixOptions
from pathsource.expression.readers import h5ad
from pathsource.expression.readers.causes import ReaderCause
from pathsource.expression.readers.dispatch import read_expression
from pathsource.io.tables.reader import read_table_source
from tests.expression.helpers import GENES, SAMPLES, make_sheet
from tests.expression.test_anndata import STORAGE, make_frame, write_anndata

CELL_COUNTS = {"B": 12, "T": 10, "rare": 2}


def make_cells(store=np.asarray):
    """Return shuffled cells of each type and sample. Sample c1 has only 9 T cells."""
    random = np.random.default_rng(0)
    rows = [
        (sample, group, kind)
        for sample, group in make_sheet().to_numpy()
        for kind, count in CELL_COUNTS.items()
        for _ in range(count - ((sample, kind) == ("c1", "T")))
    ]
    obs = pd.DataFrame(random.permutation(rows), columns=["sample", "group", "kind"]).rename("o{}".format)
    counts = random.poisson(1.0, (len(obs), len(GENES))).astype(np.float32)
    sums = pd.DataFrame(counts).groupby((obs["sample"] + "_" + obs["kind"]).to_numpy()).sum()
    return anndata.AnnData(store(counts), obs, make_frame(GENES)), sums


def read_cells(source, sheet=None, **options):
    options = MatrixOptions(expression=source, **{"pseudobulk": "sample", "split_by": "kind", **options})
    notes = NoteCollector()
    return read_expression(
        options, None if sheet is None else read_table_source(sheet, "sheet"), notes
    ), notes


def get_sheet_row(matrix, sample):
    return dict(zip(matrix.sheet.header, matrix.sheet.rows[sample], strict=True))


@pytest.mark.parametrize("store", STORAGE)
def test_small_sums_are_excluded_and_others_are_exact(store, tmp_path, monkeypatch):
    monkeypatch.setattr(h5ad, "BLOCK_CELLS", 1000)
    cells, sums = make_cells(store)
    matrix, notes = read_cells(write_anndata(cells, tmp_path))
    excluded = {"c1_T", *(f"{sample}_rare" for sample in SAMPLES)}
    assert {exclusion.name for exclusion in notes.left_out} == excluded
    assert matrix.samples == sorted(set(sums.index) - excluded)
    assert np.array_equal(matrix.values, sums.loc[matrix.samples])
    expected_row = {"sample": "t2_B", "source_sample": "t2", "group": "treated", "kind": "B"}
    assert get_sheet_row(matrix, "t2_B") == expected_row
    assert list(notes.processing["empty_subsets"]) == ["rare"]
    assert notes.processing["cell_count"] == 8 * 12 + 7 * 10


def test_min_cells_sets_the_threshold():
    cells, sums = make_cells()
    assert read_cells(cells, min_cells=2)[0].samples == list(sums.index)
    with pytest.raises(InputError) as raised:
        read_cells(cells, min_cells=13)
    assert (raised.value.cause, raised.value.details) == (ReaderCause.TOO_FEW_CELLS, {"max_cell_count": 12})


def test_sheet_of_samples_applies_to_each_cell_type():
    cells, sums = make_cells()
    matrix, _ = read_cells(cells, make_sheet(age=range(30, 38)).iloc[:-1])
    assert len(matrix.samples) == 2 * 7 - 1
    assert np.array_equal(matrix.values, sums.loc[matrix.samples])
    assert get_sheet_row(matrix, "t1_T").items() >= {"age": "34", "kind": "T", "group": "treated"}.items()


def test_sheet_may_list_an_excluded_sum():
    matrix, _ = read_cells(make_cells()[0], make_sheet(), split_by=None, subset="kind=T")
    assert matrix.samples == SAMPLES[1:]
