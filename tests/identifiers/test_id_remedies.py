"""An error on unmatched IDs starts with a remedy that differs from the options already given."""

import gzip

import pytest

from pathsource.core.errors import InputError
from pathsource.expression.prepared_matrix import load_expression
from pathsource.identifiers.causes import IdentifierCause
from pathsource.identifiers.matching import match_genes
from tests.expression.helpers import ENSEMBL, make_graph, make_log_values
from tests.graphs.kegg_mock import KeggMock
from tests.identifiers.test_genes import GENE_INFO

PROBES = [f"{index}_at" for index in range(24)]


@pytest.fixture
def ncbi(monkeypatch, tmp_path):
    path = "ftp.ncbi.nlm.nih.gov/gene/DATA/GENE_INFO/Mammalia/Homo_sapiens.gene_info.gz"
    with KeggMock({path: gzip.compress(GENE_INFO.encode())}) as mock:
        monkeypatch.setenv("PATHSOURCE_MIRROR", mock.url)
        monkeypatch.setenv("PATHSOURCE_CACHE", str(tmp_path / "cache"))
        yield


@pytest.mark.usefixtures("ncbi")
@pytest.mark.parametrize(
    ("genes", "option", "cause"),
    [
        (PROBES, "--id-map", IdentifierCause.MAP_MISMATCH),
        ([gene.replace("ENSG", "ENST") for gene in ENSEMBL], "--id-map", IdentifierCause.MAP_MISMATCH),
        (
            [gene.replace("ENSG", "ENSMUSG") for gene in ENSEMBL],
            "--species mouse",
            IdentifierCause.MAP_MISMATCH,
        ),
        ([f"Gen{index}" for index in range(24)], "--species mouse", IdentifierCause.MAP_MISMATCH),
        ([ENSEMBL[0], *PROBES], "--id-map", IdentifierCause.LOW_OVERLAP),
        (ENSEMBL, "--id-map", IdentifierCause.LOW_OVERLAP),
    ],
)
def test_remedy_comes_first_and_fits_the_chosen_species(genes, option, cause):
    with pytest.raises(InputError) as raised:
        match_genes(load_expression(make_log_values(genes), species="human"), [make_graph(["x", "y"])])
    message = str(raised.value)
    assert raised.value.cause == cause
    assert option in message[:200]
    assert "--species human" not in message
    assert "://" not in message
