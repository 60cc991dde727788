from pathlib import Path

import pytest

from tests.platforms.support import read_shell_blocks


@pytest.mark.parametrize("page", ["containers.md", "galaxy.md", "nextflow.md"])
def test_every_documented_shell_block_is_run_by_a_test(page):
    tests = "".join(file.read_text() for file in Path(__file__).parent.glob("*/*.py"))
    headings = list(read_shell_blocks(page))
    assert headings
    assert [
        heading for heading in headings if f'read_documented_command("{page}", "{heading}")' not in tests
    ] == []
