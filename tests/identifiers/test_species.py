import pytest

from pathsource.core.errors import UsageError
from pathsource.identifiers.causes import IdentifierCause
from pathsource.identifiers.species import find_species, infer_species_from_id


@pytest.mark.parametrize("text", ["mouse", "Mouse", "Mus musculus", "mus_musculus", "mmu", "10090"])
def test_species_is_found_by_name_code_or_taxon(text):
    assert find_species(text).gene_info_url.endswith("/Mammalia/Mus_musculus.gene_info.gz")


def test_unknown_species_error_lists_the_supported_species():
    with pytest.raises(UsageError, match=r"--id-map.*human, mouse") as caught:
        find_species("yak")
    assert caught.value.cause is IdentifierCause.UNKNOWN_SPECIES
    assert caught.value.details == {"species": "yak"}


def test_species_is_inferred_from_ensembl_id():
    ids = ["ENSG00000141510.17", "ENSMUST00000108658", "ENSGALG00010000001", "FBgn0039044", "YLR209C", "TP53"]
    names = [species and species.name for species in map(infer_species_from_id, ids)]
    assert names == ["human", "mouse", "chicken", "fly", "yeast", None]
