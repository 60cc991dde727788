import gzip
import random
import re
import zipfile
from pathlib import Path

import pytest

from pathsource.core.errors import InputError
from pathsource.graphs import batches
from pathsource.graphs.causes import GraphCause
from pathsource.graphs.file_sources import read_pathways
from pathsource.graphs.formats.graphml import serialise_graphs, to_graphml
from pathsource.graphs.kgml_conversion import convert_kgml
from pathsource.graphs.selection import select_pathways
from pathsource.io import archives
from pathsource.io.output import write_files
from tests.graphs.examples import (
    SIGNALLING,
    build_data_node,
    build_gpml,
    build_graphml,
    build_interaction,
    build_kgml,
    build_zip,
    to_comparable,
)

FILES = {
    "b.graphml": build_graphml('<edge source="1" target="2"/>'),
    "inner/a.sif.gz": gzip.compress(b"1 pd 2\n"),
    "README.md": b"Notes",
    "__MACOSX/._b.graphml": b"\0\5",
    ".DS_Store": b"\0\1",
}
DIAGRAM = build_gpml(
    build_data_node("a", "A", 1, member_of="g")
    + build_data_node("b", "B", member_of="g")
    + build_data_node("c", "C", kind="Metabolite")
    + '<Group GroupId="g" GraphId="h" Style="Complex"/><State GraphId="s" GraphRef="a"/>'
    + build_interaction("h", "c", "Arrow", "k")
    + build_interaction("s", "k", "TBar", "m")
    + build_interaction("k", "m")
)


def test_directory_and_zip_give_equal_pathways(save_file, tmp_path, caplog):
    for name, content in FILES.items():
        save_file(content, f"directory/{name}")
    pathways = read_pathways(tmp_path / "directory")
    assert [pathway.pathway_id for pathway in pathways] == ["a", "b"]
    assert list(map(to_comparable, read_pathways(save_file(build_zip(FILES))))) == list(
        map(to_comparable, pathways)
    )
    assert "passed over: 1 ('README.md')" in caplog.text


def test_zips_in_directory_are_detected_from_content(save_file, tmp_path):
    save_file(build_zip(FILES), "directory/1.dat")
    save_file(build_zip({"c.sif": b"1 pd 3\n"}), "directory/2.dat")
    assert [pathway.pathway_id for pathway in read_pathways(tmp_path / "directory")] == ["a", "b", "c"]


def test_result_files_are_rejected_as_graphs():
    with pytest.raises(InputError) as caught:
        read_pathways(Path(__file__).parents[1] / "data/format-1/semgsa.zip")
    assert caught.value.cause == GraphCause.RESULTS_AS_GRAPH


def test_pathways_are_selected_by_id(save_file):
    pathways = read_pathways(save_file("alpha\tNA\t1\nbeta\tNA\t2\n"))
    assert select_pathways(pathways, []) == pathways
    assert select_pathways(pathways, ["beta"]) == pathways[1:]
    with pytest.raises(InputError) as caught:
        select_pathways(pathways, ["Alpha"])
    assert caught.value.cause == GraphCause.UNKNOWN_PATHWAY
    assert caught.value.details == {"suggestions": {"Alpha": ["alpha"]}}


def test_directory_missing_a_manifest_file_is_rejected(save_file, tmp_path):
    write_files(
        tmp_path / "out", serialise_graphs(read_pathways(save_file("a\tNA\t1\nb\tNA\t2\n"))), "kegg-to-graph"
    )
    (tmp_path / "out" / "a.graphml").unlink()
    with pytest.raises(InputError) as caught:
        read_pathways(tmp_path / "out")
    assert caught.value.cause == GraphCause.INCOMPLETE_DIRECTORY
    assert caught.value.details == {"missing": ["a.graphml"]}


@pytest.mark.parametrize(
    ("content", "cause", "details"),
    [
        (build_kgml(SIGNALLING), GraphCause.KGML_AS_GRAPH, {}),
        (b'<?xml version="1.0"?><sbml/>', GraphCause.UNKNOWN_XML, {"root_tag": "sbml"}),
        (b" \n", GraphCause.EMPTY_FILE, {}),
        (
            b"source\ttarget\tsign\n\tMDM2\t1\n\tBAX\t-1\n",
            GraphCause.EMPTY_ENDPOINT_COLUMN,
            {"column": "source"},
        ),
        (b"source,target\nTP53,NA\nMDM2,\n", GraphCause.EMPTY_ENDPOINT_COLUMN, {"column": "target"}),
        (build_zip({}), GraphCause.NO_PATHWAY_FILE, {}),
        (build_zip({"more.zip": build_zip(FILES)}), GraphCause.NESTED_ZIP, {}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_file_without_graphs_is_rejected(get_read_error, content, cause, details):
    error = get_read_error(content)
    assert error.cause == cause
    assert details.items() <= error.details.items()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\n<html><p>Not found</html>", "web page"),
        (build_zip(FILES)[:-30], "damaged or cut off"),
        (gzip.compress(b"1 pd 2\n")[:-6], "damaged or cut off"),
        (b'<!DOCTYPE graphml [<!ENTITY a "b">]><graphml>&a;</graphml>', "entities"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_malformed_xml_or_archive_is_rejected(get_read_error, content, cause):
    assert cause in str(get_read_error(content))


@pytest.mark.parametrize("method", ["DEFLATED", "BZIP2", "LZMA", "ZSTANDARD"])
def test_corrupt_zip_member_is_rejected_for_every_compression(get_read_error, method):
    archive = build_zip({"a.sif": b"1 pd 2\n" * 99}, getattr(zipfile, f"ZIP_{method}"))
    start = archive.index(b"a.sif") + len("a.sif")
    assert "damaged or cut off" in str(get_read_error(archive[:start] + b"\xff" * 12 + archive[start + 12 :]))


@pytest.mark.parametrize(
    "compress", [lambda data: build_zip({"a.sif": data}), gzip.compress], ids=["zip", "gzip"]
)
def test_archive_expansion_limit_is_enforced(get_read_error, compress):
    assert "expands past the limit" in str(get_read_error(compress(bytes(33 << 20))))


def test_zip_member_limit_is_enforced(get_read_error, monkeypatch):
    monkeypatch.setattr(archives, "MAX_FILES", 2)
    assert "more than 2 files" in str(get_read_error(build_zip(FILES)))


def mutate_bytes(data, rng):
    """Apply one to three random edits to the bytes, values, attributes or elements of `data`."""
    for _ in range(rng.randint(1, 3)):
        pattern = rng.choice(
            [rb"(?s).", rb'(?<==")[^"]*', rb' \w+="[^"]*"', rb"<\w[^<>]*/>", rb"(?<=>)[^<]+"]
        )
        if spans := [match.span() for match in re.finditer(pattern, data)]:
            start, end = rng.choice(spans)
            other = slice(*rng.choice(spans))
            token = rng.choice([b"nan", b"-1", b"1e999", b"&#9;", b"\xff", b"\0", "²".encode(), b",", b'"'])
            data = data[:start] + rng.choice([b"", data[other], data[start:end] * 2, token]) + data[end:]
    return data[: rng.randrange(len(data))] if rng.random() < 0.05 else data


@pytest.mark.parametrize("file_format", ["kgml", "graphml", "gpml", "sif", "gmt", "edges", "zip"])
def test_mutated_file_gives_valid_graph_or_input_error(
    save_file, convert_kgml_body, read_pathway, file_format
):
    original = {
        "kgml": build_kgml(SIGNALLING),
        "graphml": to_graphml(convert_kgml_body(SIGNALLING)),
        "gpml": DIAGRAM,
        "sif": b"A\tpp\tB\tC\nB\tinhibits\tC\nD\n",
        "gmt": b"S\tNA\tA\tB\nT\tTitle\tB\tC\tD\n",
        "edges": b"source,target,sign,pathway\nA,B,1,P\nB,C,-1,P\nC,A,0,Q\n",
        "zip": build_zip({"a.graphml": FILES["b.graphml"]}),
    }[file_format]
    rng = random.Random(file_format)
    rejected_count = 0
    round_count = 200
    for _ in range(round_count):
        file = save_file(mutate_bytes(original, rng), "mutated.dat")
        try:
            pathways = convert_kgml([file]) if file_format == "kgml" else read_pathways(file)
        except InputError as error:
            assert "mutated.dat" in str(error)
            rejected_count += 1
            continue
        for pathway in pathways:
            assert list(pathway.genes) == sorted(set(pathway.genes))
            assert pathway.arcs.tolist() == sorted(map(list, set(map(tuple, pathway.arcs.tolist()))))
            assert set(pathway.weights.tolist()) <= {-1, 0, 1}
        assert to_comparable(read_pathway(to_graphml(pathways[0]))) == to_comparable(pathways[0])
    assert 0 < rejected_count < round_count


def test_workers_and_batches_change_neither_graphs_nor_notes(save_file, monkeypatch, caplog):
    file = save_file(
        build_zip(
            {
                f"{n}.gpml": build_gpml(build_data_node("a", "A", n) + build_interaction("a", ""), f"WP{n}")
                for n in range(9)
            }
        )
    )
    serial = list(map(to_comparable, read_pathways(file)))
    notes = caplog.messages[:]
    caplog.clear()
    monkeypatch.setattr(batches, "_WORKER_BYTES", 1)
    monkeypatch.setattr(batches, "_BATCH_BYTES", len(DIAGRAM))
    assert list(map(to_comparable, read_pathways(file, workers=2))) == serial
    assert caplog.messages == notes != []
