"""AnnData of samples or of cells gives the same values as the equivalent matrix."""

import sys

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from pathsource.core.errors import InputError, UsageError
from pathsource.expression.causes import ExpressionCause
from pathsource.expression.prepared_matrix import load_expression, serialise_expression
from pathsource.expression.readers import h5ad
from tests.expression.helpers import (
    ENSEMBL,
    GENES,
    SAMPLES,
    SYMBOLS,
    assert_same_expression,
    make_counts,
    make_log_values,
    make_sheet,
)

STORAGE = [np.asarray, sparse.csr_matrix, sparse.csc_matrix]


def make_frame(index, **columns):
    return pd.DataFrame(columns, pd.Index(index, dtype=object)).astype(object).infer_objects()


def make_bulk_anndata(matrix, samples=None, store=np.asarray):
    obs = (make_sheet() if samples is None else samples).set_index("sample").rename_axis(None)
    return anndata.AnnData(store(matrix.T.to_numpy()), obs, make_frame(matrix.index))


def make_single_cell_anndata(matrix, samples=None, store=sparse.csr_matrix, cells_per_type=15):
    """Return shuffled cells: T cells whose counts sum to `matrix`, and as many B cells with random counts."""
    rng = np.random.default_rng(0)
    samples = make_sheet() if samples is None else samples
    t_cells = rng.multinomial(matrix[samples["sample"]].T, [1 / cells_per_type] * cells_per_type).transpose(
        0, 2, 1
    )
    values = np.concatenate([t_cells, rng.poisson(2, t_cells.shape)], axis=1).reshape(-1, len(matrix))
    obs = samples.loc[samples.index.repeat(2 * cells_per_type)].assign(
        kind=(["T cell"] * cells_per_type + ["B"] * cells_per_type) * len(samples)
    )
    order = rng.permutation(len(obs))
    obs = obs.iloc[order].set_axis([f"o{index}" for index in order])
    return anndata.AnnData(store(values[order].astype(np.float32)), obs, make_frame(matrix.index))


def write_anndata(data, directory):
    with anndata.settings.override(allow_write_nullable_strings=True):  # for pandas 3
        data.write_h5ad(path := directory / f"data{len([*directory.iterdir()])}.dat")
    return path


@pytest.fixture
def write_h5ad(tmp_path, monkeypatch):
    monkeypatch.setattr(h5ad, "BLOCK_CELLS", 1000)
    return lambda data: write_anndata(data, tmp_path)


@pytest.mark.parametrize("store", STORAGE)
@pytest.mark.parametrize("make_values", [make_counts, make_log_values])
def test_obs_is_used_as_sample_sheet(make_values, store, write_h5ad):
    data = make_bulk_anndata(make_values(), store=store)
    expected = load_expression(make_values(), make_sheet().set_index("sample"))
    for source in (data, write_h5ad(data)):
        actual = load_expression(source)
        assert_same_expression(actual, expected)
        assert actual.sheet.rows == expected.sheet.rows


@pytest.mark.parametrize("store", STORAGE)
@pytest.mark.parametrize("subset", ["kind=T cell", "kind!=B"])
def test_cells_are_summed_by_sample(store, subset, write_h5ad):
    data = make_single_cell_anndata(make_counts(), store=store)
    for source in (data, write_h5ad(data), anndata.read_h5ad(write_h5ad(data), backed="r")):
        actual = load_expression(source, pseudobulk="sample", subset=subset)
        assert_same_expression(actual, load_expression(make_counts()))
        assert actual.sheet.rows["t1"] == ("t1", "treated", "T cell")


def test_pseudobulk_joins_key_columns_and_drops_varying_columns():
    data = make_single_cell_anndata(make_counts(), make_sheet(donor=[*"abcdabcd"]))
    actual = load_expression(data, pseudobulk=["donor", "group"], subset="kind=T cell")
    assert actual.to_frame()["b_treated"].tolist() == load_expression(make_counts()).to_frame()["t2"].tolist()
    actual = load_expression(data, pseudobulk="donor")
    assert actual.sheet.header == ["sample", "donor"]
    assert "differ among a sample's cells: 'sample', 'group', 'kind'" in " ".join(actual.notes)


def test_explicit_sheet_overrides_obs_and_prepared_file_embeds_obs(file):
    data = make_bulk_anndata(make_counts(), make_sheet(age=np.arange(8) + 30.5))
    assert load_expression(data, make_sheet()[1:]).samples == tuple(SAMPLES[1:])
    direct = load_expression(data)
    prepared = load_expression(file(serialise_expression(direct)))
    assert (prepared.sheet.header, prepared.sheet.rows) == (direct.sheet.header, direct.sheet.rows)
    assert prepared.checksums == direct.checksums


def test_var_provides_symbols_and_aliases():
    data = make_bulk_anndata(make_counts(SYMBOLS))
    data.var["gene_ids"] = ENSEMBL
    assert load_expression(data).aliases["GEN0"] == ENSEMBL[:1]
    data.var = make_frame(map(str, range(24)), gene_id=GENES, feature_name=SYMBOLS)
    assert load_expression(data).symbols == dict(zip(GENES, SYMBOLS, strict=True))


def test_only_raw_counts_are_summed(write_h5ad):
    data = make_single_cell_anndata(make_counts())
    data.raw = data.copy()
    data.layers["counts"] = data.X.copy()
    data.X = data.X.log1p()
    for source in (data, write_h5ad(data)):
        with pytest.raises(InputError, match="`--layer counts`") as raised:
            load_expression(source, pseudobulk="sample")
        assert raised.value.cause == ExpressionCause.LAYER_NOT_COUNTS
        assert raised.value.details == {"layer": "X", "count_layers": ["counts", "raw"]}
        for layer in ("counts", "raw"):
            actual = load_expression(source, pseudobulk="sample", layer=layer, subset="kind=T cell")
            assert_same_expression(actual, load_expression(make_counts()))


def test_single_cells_are_rejected_without_pseudobulk():
    with pytest.raises(InputError, match="`--pseudobulk sample`") as raised:
        load_expression(make_single_cell_anndata(make_counts()))
    assert raised.value.cause == ExpressionCause.SINGLE_CELLS
    assert raised.value.details["cell_count"] == 240
    assert "8 values" in raised.value.details["evidence"]
    rng = np.random.default_rng(0)
    barcodes = ["".join(rng.choice([*"ACGT"], 16)) + "-1" for _ in range(120)]
    deep = pd.DataFrame(rng.poisson(50, (24, 120)), pd.Index(GENES, name="gene"), barcodes)
    shallow = pd.DataFrame(rng.poisson(0.1, (24, 120)), deep.index).add_prefix("o")
    for matrix, evidence in ((deep, "names such as"), (shallow, "% of its values are 0")):
        for source in (matrix, anndata.AnnData(matrix.T)):
            with pytest.raises(InputError) as raised:
                load_expression(source)
            assert raised.value.cause == ExpressionCause.SINGLE_CELLS
            assert raised.value.details["cell_count"] == 120
            assert evidence in raised.value.details["evidence"]


def test_sparse_bulk_cohort_is_accepted():
    rng = np.random.default_rng(0)
    means = np.exp(rng.normal(0, 4, (500, 1))).clip(max=1e5)
    matrix = pd.DataFrame(rng.poisson(means, (500, 150))).add_prefix("s").add_prefix("g", axis=0)
    assert (matrix == 0).mean(axis=None) > 0.4
    assert len(load_expression(anndata.AnnData(matrix.T)).samples) == 150


@pytest.mark.parametrize(
    ("options", "cause", "details"),
    [
        (
            {"pseudobulk": "donor"},
            ExpressionCause.UNKNOWN_OBS_COLUMN,
            {"column": "donor", "available": ["sample", "group", "kind"]},
        ),
        (
            {"pseudobulk": "sample", "subset": "kind=NK"},
            ExpressionCause.UNKNOWN_OBS_VALUE,
            {"values": ["NK"], "available": ["B", "T cell"]},
        ),
        (
            {"pseudobulk": "sample", "subset": ["sample=c1", "group=treated"]},
            ExpressionCause.NO_OBSERVATIONS,
            {},
        ),
        ({"pseudobulk": "sample", "subset": "B"}, ExpressionCause.INVALID_SUBSET, {"condition": "B"}),
        ({"layer": "counts"}, ExpressionCause.UNKNOWN_LAYER, {"layer": "counts", "available": ["X"]}),
    ],
)
def test_invalid_anndata_option_is_rejected(options, cause, details):
    with pytest.raises(InputError) as raised:
        load_expression(make_single_cell_anndata(make_counts()), **options)
    assert raised.value.cause == cause
    assert raised.value.details == details


def test_anndata_options_are_rejected_for_table():
    with pytest.raises(UsageError) as raised:
        load_expression(make_counts(), subset="group=control")
    assert raised.value.cause == ExpressionCause.ANNDATA_OPTION_WITHOUT_ANNDATA


def test_unreadable_hdf5_file_is_rejected(write_h5ad, file, monkeypatch):
    path = write_h5ad(make_bulk_anndata(make_counts()))
    with pytest.raises(InputError) as raised:
        load_expression(file(path.read_bytes()[:-3000]))
    assert raised.value.cause == ExpressionCause.CORRUPT_HDF5
    with h5py.File(path, "w") as other:
        other["matrix"] = [1]
    with pytest.raises(InputError) as raised:
        load_expression(path)
    assert raised.value.cause == ExpressionCause.NOT_ANNDATA
    monkeypatch.setitem(sys.modules, "anndata.io", None)
    with pytest.raises(InputError, match=r"pip install 'anndata") as raised:
        load_expression(path)
    assert raised.value.cause == ExpressionCause.ANNDATA_NOT_INSTALLED
