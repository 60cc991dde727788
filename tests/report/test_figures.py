"""Tests of the public figure functions."""

import io
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.figure import Figure

from pathsource import UsageError, figures
from pathsource.report.causes import ReportCause
from pathsource.report.figures.catalogue import FIGURES, SUMMARY_FIGURES
from pathsource.report.figures.plotting import read_fonts_from_memory, to_png, to_svg
from pathsource.summary.combine import build_summary
from tests.report import designs, hostile
from tests.summary.result_factories import GRAPHS, make_both_results, make_result


def get_texts(figure):
    return [text.get_text() for text in figure.axes[0].texts]


def get_legend_labels(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def get_collections(figure, collection_type):
    return [
        collection for collection in figure.axes[0].collections if isinstance(collection, collection_type)
    ]


def test_fonts_in_memory_change_no_pixel_and_no_later_pdf():
    summary = build_summary(make_both_results(), GRAPHS)
    with read_fonts_from_memory():
        actual = to_png(figures.volcano(summary))
    figure = figures.volcano(summary)
    assert actual == to_png(figure)
    figure.savefig(file := io.BytesIO(), format="pdf")
    assert b"DejaVuSans" in file.getvalue()


def test_each_figure_of_the_report_has_a_public_function():
    assert set(figures.__all__) == {*FIGURES, *SUMMARY_FIGURES, "leading_genes"}
    summary = build_summary(make_both_results(), GRAPHS)
    for name in FIGURES.keys() - {"trends", "mechanism", "regulators"}:
        assert isinstance(getattr(figures, name)(summary), Figure)


def test_bars_are_sorted_by_rank():
    summary = build_summary(make_both_results(), GRAPHS)
    figure = figures.leading_pathways(summary)
    assert get_texts(figure) == ["1. Pathway p1", "2. Pathway p2", "3. Pathway p3"]
    ends = [segment[1, 0] for segment in get_collections(figure, LineCollection)[0].get_segments()]
    assert ends == summary["pathways"]["mean_log_fc"].dropna().tolist()


def test_volcano_plots_every_gene_by_direction():
    figure = figures.volcano(designs.analyse_design("dose"))
    not_significant, down, up = (line.get_xdata() for line in figure.axes[0].lines)
    assert len(not_significant) + len(down) + len(up) == 400
    assert (down < 0).all()
    assert np.sort(up)[-8:] == pytest.approx(0.01, rel=0.25)
    assert figure.axes[0].get_xlabel() == "log fold change per unit of dose"  # base unknown


def test_trend_line_equals_level_means():
    figure = figures.trends(designs.analyse_design("dose"))
    assert [label.get_text() for label in figure.axes[0].get_xticklabels()] == ["0", "100", "200"]
    means = designs.simulate_expression()[:8].mean().groupby(designs.SAMPLES["dose"].to_numpy()).mean()
    assert figure.axes[0].lines[0].get_ydata() == pytest.approx(means - means.mean(), abs=0.05)


def test_the_heatmap_orders_samples_by_level():
    figure = figures.leading_genes(designs.analyse_design("dose"), "w0")
    assert [name.partition("_")[2] for name in get_texts(figure)[-18:]] == np.repeat(
        ["0", "100", "200"], 6
    ).tolist()
    scores = figure.axes[0].collections[0].get_array()
    assert (scores[:, :6] < 0).all()
    assert (scores[:, -6:] > 0).all()


def test_pca_labels_samples_and_shows_pairs_and_batches():
    paired = figures.pca(designs.analyse_design("pairs"))
    assert set(get_texts(paired)) == {f"{patient}_{dose}" for patient in "ABCDEF" for dose in (0, 200)}
    assert len(get_collections(paired, LineCollection)[0].get_segments()) == 6
    assert get_legend_labels(paired) == ["early", "late", "same patient"]
    batched = figures.pca(designs.analyse_design("dose"))
    assert get_legend_labels(batched)[-2:] == ["batch x", "batch y"]
    assert [len(collection.get_offsets()) for collection in get_collections(batched, PathCollection)] == [
        9,
        9,
    ]


def test_pca_svg_of_ten_thousand_samples_is_small():
    original = make_result("semgsa")
    coordinates = np.random.default_rng(0).normal(size=(10_000, 2))
    rows = [
        {"sample": f"s{i}", "group": "CT"[i % 2], "pc1": x, "pc2": y, "covariates": [("pair", str(i // 2))]}
        for i, (x, y) in enumerate(coordinates)
    ]
    samples = pa.Table.from_pylist(rows, original.tables["samples"].schema)
    figure = figures.pca(build_summary([replace(original, tables=original.tables | {"samples": samples})]))
    assert f"s{np.hypot(*coordinates.T).argmax()}" in get_texts(figure)
    assert len(to_svg(figure)) < 400_000


def test_long_title_is_not_truncated_if_it_fits():
    title = "Chemical carcinogenesis - reactive oxygen species"
    graphs = [replace(GRAPHS[0], title=title), *GRAPHS[1:]]
    summary = build_summary(make_both_results(graphs), graphs)
    for draw in (figures.leading_pathways, figures.heatmap, figures.sankey):
        assert any(text.endswith(title) for text in get_texts(draw(summary)))


def test_labels_are_not_parsed_as_mathtext_outside_the_style_context():
    figure = figures.source_union(hostile.make_hostile_summary(), "two")
    with pytest.warns(UserWarning, match="Glyph"):
        figure.draw_without_rendering()
    assert hostile.SYMBOLS["a/b"] in get_texts(figure)


@pytest.mark.parametrize(
    ("draw", "cause", "details"),
    [
        (
            lambda: figures.pca(hostile.make_hostile_summary()),
            ReportCause.CONTRAST_REQUIRED,
            {"contrast": None, "contrast_ids": list(hostile.CONTRASTS)},
        ),
        (
            lambda: figures.pca(build_summary(make_both_results()), "c9"),
            ReportCause.UNKNOWN_CONTRAST,
            {"contrast": "c9", "contrast_ids": ["T_vs_C"]},
        ),
        (
            lambda: figures.pca(make_result("semgsa")),
            ReportCause.NOT_A_SUMMARY,
            {"actual_type": type(make_result("semgsa")).__name__},
        ),
        (
            lambda: figures.sankey(build_summary([make_result("semgsa")])),
            ReportCause.EMPTY_FIGURE,
            {"figure": "sankey"},
        ),
        (
            lambda: figures.leading_genes(build_summary(make_both_results()), "p9"),
            ReportCause.UNKNOWN_PATHWAY,
            {"pathway_id": "p9"},
        ),
    ],
)
def test_invalid_figure_request_raises_typed_error(draw, cause, details):
    with pytest.raises(UsageError) as raised:
        draw()
    assert raised.value.cause is cause
    assert raised.value.details == details
