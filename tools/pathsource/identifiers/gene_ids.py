"""Canonical forms of gene IDs, shared by matrices, ID maps and graphs."""

import re
from collections.abc import Collection

# Normalised headers of gene identifier columns, in order of precedence.
ENSEMBL_HEADERS = (
    *("geneid", "geneids", "ensemblgeneid", "ensemblid", "ensembl", "ensgene", "genestableid"),
    *("ensemblgene", "ensemblids", "ensemblgeneidversion", "genestableidversion"),
)
ID_HEADERS = (*ENSEMBL_HEADERS, "featureid", "idref", "probeid", "probesetid", "probe", "locustag", "id")
NCBI_HEADERS = (
    *("entrezid", "entrezgeneid", "entrezgene", "entrez", "ncbigeneid", "ncbiid"),
    *("ncbigeneformerlyentrezgeneid", "entrezids", "entrezgeneids"),
)
UNAMBIGUOUS_SYMBOL_HEADERS = (
    *("symbol", "genesymbol", "hgncsymbol", "hugosymbol", "mgisymbol", "externalgenename", "genename"),
    *("symbols", "genesymbols", "genenames", "genenamesprimary", "pggenes", "tgenenames", "approvedsymbol"),
    *("officialsymbol", "officialgenesymbol", "geneshortname", "associatedgenename", "featurename"),
    *("externalgeneid", "ilmngene"),
)
SYMBOL_HEADERS = (*UNAMBIGUOUS_SYMBOL_HEADERS, "gene", "genes", "name")  # the last three may hold IDs
PROTEIN_HEADERS = (
    *("majorityproteinids", "proteinids", "proteingroup", "pgproteingroups", "proteinid", "uniprot"),
    *("uniprotid", "uniprotids", "uniprotaccession", "accession"),
)
ENSEMBL_GENE = r"ENS[A-Z]*G\d{11}|FBgn\d{7}|WBGene\d{8}"
MIN_ROW_COUNT = 20  # with fewer rows, IDs cannot be told from categories or row numbers by their values
MAX_ROW_NUMBER_RATIO = 10  # of the largest row number to the row count; NCBI Gene IDs are sparser

# Any 3 or 4 lowercase letters may be a KEGG organism code, except namespaces with their own numeric IDs.
_PREFIX = re.compile(
    r"(?i:entrez(?:_?id|_?gene)?|ncbi-?gene(?:id)?|geneid|ensembl):"
    r"|(?!(?:zgc|zmp|mgc|mgi|rgd|hgnc|mim|omim|chr|cpd|path):)[a-z]{3,4}:"
)
_SUFFIX = re.compile(r"(?![0-9]{1,3}\.000$)([0-9]+)\.0+|(ENS[A-Z]*[GTP][0-9]+)\.[0-9]+(?:_[0-9]+)?")
_ROUND_NUMBER = re.compile(r"[1-9]e\+0[5-8]")  # how R writes gene 100000
_REFORMATTED = re.compile(r"\d([.,]\d+)?[Ee]\+\d+|[1-9]\d{7,}0000|[1-9]\d{0,2}([., \u202f']\d{3})+")
_DATE = re.compile(
    r"\d{1,2}[-. ]{1,2}(?:feb|ma[rä]|mrz|apr|sep|o[ck]t|nov|de[cz])[a-z]?(?:-\d\d)?"
    r"|(?:feb|mar|apr|sep|oct|nov|dec)-\d\d|\d{4}-\d\d-\d\d.*|\d\d?/\d\d?/\d{2,4}",
    re.IGNORECASE,
)


def canonicalise_id(text: str) -> str:
    """Remove a database prefix, a zero fraction or an Ensembl version from `text`.

    For example, `7157.0`, `hsa:7157` and `ENTREZID:7157` all become `7157`.
    """
    text = text.strip()
    if ":" in text and (prefix := _PREFIX.match(text)):
        text = text[prefix.end() :].strip() or text
    if "." in text and (match := _SUFFIX.fullmatch(text)):
        return match[1] or match[2]
    return str(int(float(text))) if "+" in text and _ROUND_NUMBER.fullmatch(text) else text


def are_running_numbers(numbers: Collection[int]) -> bool:
    """Return whether `numbers` count rows, in any order and possibly with gaps."""
    return len(numbers) >= MIN_ROW_COUNT and max(numbers) <= MAX_ROW_NUMBER_RATIO * len(numbers)


def split_protein_group(name: str) -> list[str]:
    """Split a protein group such as `CALM1;CALM2` into its members, in order."""
    return [canonicalise_id(member) for member in name.split(";")] if ";" in name else [name]


def is_reformatted(text: str) -> bool:
    """Return whether `text` has a spreadsheet's number format, such as `2.31E+13` or `7,157`."""
    return _REFORMATTED.fullmatch(text) is not None


def is_date(text: str) -> bool:
    """Return whether `text` is a date, to which spreadsheets convert symbols such as SEPT2."""
    return _DATE.fullmatch(text) is not None
