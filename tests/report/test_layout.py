from itertools import combinations

import networkx as nx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pathsource.report.figures.layout import compute_graph_layout, place_labels
from pathsource.report.figures.plotting import apply_style, measure_text_width, truncate_text


def is_disjoint(first, second):
    (x0, y0, width0, height0) = first
    (x1, y1, width1, height1) = second
    return 2 * abs(x0 - x1) >= width0 + width1 or 2 * abs(y0 - y1) >= height0 + height1


@given(st.integers(1, 60), st.integers(0, 90), st.integers(0, 1000))
def test_graph_layout_boxes_do_not_overlap(n_nodes, n_edges, seed):
    graph = nx.gnm_random_graph(n_nodes, n_edges, seed)
    widths = {node: 30 + 13 * (node % 7) for node in graph}
    boxes = [(x, y, widths[node], 18) for node, (x, y, _) in compute_graph_layout(graph, widths, 600).items()]
    assert len(boxes) == n_nodes
    assert all(x > width / 2 and y > height / 2 for x, y, width, height in boxes)
    assert all(is_disjoint(*pair) for pair in combinations(boxes, 2))


def test_labels_are_omitted_instead_of_overlapping():
    positions = place_labels(np.full((20, 2), (80.0, 50.0)), [30] * 20, np.array([(0, 0), (160, 100)]))
    boxes = [(*centre, 30, 16) for centre, _ in positions.values()]
    assert 4 <= len(boxes) < 20
    assert all(15 <= x <= 145 and 8 <= y <= 92 for x, y, *_ in boxes)
    assert all(is_disjoint(*pair) for pair in combinations([*boxes, (80, 50, 6, 6)], 2))


def test_leader_lines_do_not_cross_labels():
    assert list(place_labels(np.full((2, 2), (20.0, 0.0)), [30, 30], np.array([(0, 0), (40, 200)]))) == [0]


@given(st.text(st.characters(codec="utf-8"), max_size=60), st.integers(20, 200))
def test_truncated_text_fits_max_width(text, max_width):
    with apply_style():
        truncated = truncate_text(text, max_width)
        assert measure_text_width(truncated) <= max_width
    assert truncated.isprintable()
    assert truncated.endswith("…") or set(filter(str.isalnum, text)) <= set(truncated)
