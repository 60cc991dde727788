"""The replies of a mirror that serves the real human databases of the shared data."""

import gzip

from tests.graphs.open_mock import build_mirror_replies


def build_shared_replies(shared):
    data = shared / "data"
    return build_mirror_replies(
        wikipathways=min(data.glob("open-pathways/wikipathways-*")).read_bytes(),
        gene_info=(data / "id-maps" / "Homo_sapiens.gene_info.gz").read_bytes(),
        hgnc=gzip.decompress((data / "id-maps" / "hgnc_complete_set.txt.gz").read_bytes()),
        collectri=gzip.decompress((data / "networks" / "collectri.csv.gz").read_bytes()),
        signor_release=gzip.decompress((data / "networks" / "signor_2024.tsv.gz").read_bytes()),
    )
