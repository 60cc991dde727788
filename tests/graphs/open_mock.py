"""The replies of the open databases' hosts, for a `KeggMock` to serve as PATHSOURCE_MIRROR.

with KeggMock(build_mirror_replies(gene_info=build_gene_info({"1": "A"}))) as mirror:
    ...  # run with PATHSOURCE_MIRROR=mirror.url, then look at mirror.requests
"""

import gzip

from pathsource.core.assembly import rename_genes
from tests.graphs.examples import build_data_node, build_gpml, build_interaction, build_zip

RELEASE = "20260822"
LISTING = "data.wikipathways.org/current/gpml/"
WIKIPATHWAYS = f"data.wikipathways.org/{RELEASE}/gpml/wikipathways-{RELEASE}-gpml-Homo_sapiens.zip"
REACTOME = "github.com/wikipathways/reactome-gpml/archive/HEAD.zip"
SIGNOR = "signor.uniroma2.it/getPathwayData.php?relations"
COMPLEXES = "signor.uniroma2.it/getDataInternal.php?complexes=all"
FAMILIES = "signor.uniroma2.it/getDataInternal.php?proteinFamilies=all"
GENE_INFO = "ftp.ncbi.nlm.nih.gov/gene/DATA/GENE_INFO/Mammalia/Homo_sapiens.gene_info.gz"
HGNC = "storage.googleapis.com/public-download-files/hgnc/tsv/tsv/hgnc_complete_set.txt"
COLLECTRI = "zenodo.org/records/8192729/files/CollecTRI_regulons.csv?download=1"
SIGNOR_RELEASE = "signor.uniroma2.it/releases/Oct2026_release.txt"
HALLMARK = "data.broadinstitute.org/gsea-msigdb/msigdb/release/2026.1.Hs/h.all.v2026.1.Hs.symbols.gmt"
MOUSE_GENE_INFO = GENE_INFO.replace("Homo_sapiens", "Mus_musculus")
MOUSE_WIKIPATHWAYS = WIKIPATHWAYS.replace("Homo_sapiens", "Mus_musculus")
MOUSE_HCOP = "storage.googleapis.com/public-download-files/hcop/human_mouse_hcop_fifteen_column.txt.gz"


def build_mirror_replies(**files):
    """Return response bodies by request path. `files` maps lowercased path constants to file bytes."""
    names = [
        f"wikipathways-{RELEASE}-gpml-{species}.zip"
        for species in ("Bos_taurus", "Danio_rerio", "Homo_sapiens", "Mus_musculus")
    ]
    listing = "<html>" + "".join(f'<a href="{name}">{name}</a>\n' for name in names) + "</html>"
    return {LISTING: listing.encode()} | {globals()[name.upper()]: data for name, data in files.items()}


def format_ensembl_id(gene):
    return f"ENSG{int(gene):011}"


def format_accession(gene):
    return f"P{int(gene):05}"


def build_gene_info(symbols, tags=None):
    """Build a gzipped gene_info from `symbols` by NCBI ID, with Ensembl IDs and `OLD<symbol>` synonyms."""
    rows = [
        f"9606\t{gene}\t{name}\t{tags[gene] if tags else '-'}\t"
        f"OLD{name}\tEnsembl:{format_ensembl_id(gene)}\t1\n"
        for gene, name in symbols.items()
    ]
    header = "#tax_id\tGeneID\tSymbol\tLocusTag\tSynonyms\tdbXrefs\tchromosome\n"
    return gzip.compress((header + "".join(rows)).encode(), mtime=0)


def build_hgnc(symbols):
    rows = [f"HGNC:{gene}\t{name}\t\t{gene}\t{format_accession(gene)}\n" for gene, name in symbols.items()]
    return ("hgnc_id\tsymbol\tprev_symbol\tentrez_id\tuniprot_ids\n" + "".join(rows)).encode()


def build_collectri(arcs):
    """Build CollecTRI's table from (factor symbol, target symbol, weight) triples."""
    rows = [f"{source},{target},{weight},ExTRI,1,PMID\n" for source, target, weight in arcs]
    return ("source,target,weight,resources,references,sign_decision\n" + "".join(rows)).encode()


def build_signor_release(relations):
    """Build SIGNOR's release from (source, target, effect, mechanism) tuples.

    A node is a protein's symbol, or a (name, type, ID) triple.
    """
    rows = ["ENTITYA\tTYPEA\tIDA\tENTITYB\tTYPEB\tIDB\tEFFECT\tMECHANISM"]
    for *nodes, effect, mechanism in relations:
        source, target = (
            (node, "protein", f"UP_{node}") if isinstance(node, str) else node for node in nodes
        )
        rows.append("\t".join([*source, *target, effect, mechanism]))
    return "\n".join(rows).encode()


def build_hallmark(gene_sets):
    """Build MSigDB's GMT from lists of symbols by set name."""
    rows = ["\t".join([name, f"https://example.org/{name}", *genes]) for name, genes in gene_sets.items()]
    return ("\n".join(rows) + "\n").encode()


def build_hcop(pairs):
    """Build HCOP's gzipped table from (human ID, symbol, mouse ID, symbol, database count) tuples."""
    rows = ["human_entrez_gene\thuman_symbol\tmouse_entrez_gene\tmouse_symbol\tsupport"]
    rows += ["\t".join([*names, ",".join(f"DB{index}" for index in range(count))]) for *names, count in pairs]
    return gzip.compress(("\n".join(rows) + "\n").encode(), mtime=0)


def build_wikipathways_replies(pathways, names):
    """Return the replies that serve `pathways` as WikiPathways. `names` maps their gene IDs to symbols."""
    tags = {str(number): gene for number, gene in enumerate(names, 1)}
    symbols = {number: names[gene] for number, gene in tags.items()}
    numbered = [
        rename_genes(pathway, {gene: (number, symbols[number]) for number, gene in tags.items()})
        for pathway in pathways
    ]
    return build_mirror_replies(
        wikipathways=build_wikipathways_zip(numbered),
        gene_info=build_gene_info(symbols, tags),
        hgnc=build_hgnc(symbols),
    )


def build_wikipathways_zip(pathways):
    """Build a zip of GPML files for `pathways`, rotating between NCBI, Ensembl and UniProt IDs."""
    id_formats = [("Entrez Gene", str), ("Ensembl", format_ensembl_id), ("Uniprot-TrEMBL", format_accession)]
    files = {}
    for number, pathway in enumerate(pathways, 1):
        body = ""
        for index, gene in enumerate(pathway.genes):
            database, format_id = id_formats[(number + int(gene)) % 3]
            body += build_data_node(f"n{index}", pathway.symbols.get(gene, gene), format_id(gene), database)
        for (source, target), weight in zip(pathway.arcs, pathway.weights, strict=True):
            body += build_interaction(f"n{source}", f"n{target}", ("mim-conversion", "Arrow", "TBar")[weight])
        files[f"WP{number}.gpml"] = build_gpml(body, f"WP{number}", pathway.title)
    return build_zip(files)
