"""Writer of tables and figures into the manual, between `<!-- name -->` and `<!-- /name -->`."""

from pathsource import __version__
from tests.studies import ROOT

DOCS = ROOT / "docs"


def format_table(rows):
    """Return a Markdown table of `rows`, which are dicts with identical keys."""
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def publish_blocks(blocks, pages):
    """Replace each of the named `blocks` in the one of `pages` that has it."""
    for name, content in blocks.items():
        for page in pages:
            before, opening, rest = page.read_text(encoding="utf-8").partition(f"<!-- {name} -->")
            _, closing, after = rest.partition(f"<!-- /{name} -->")
            if closing:
                page.write_text(f"{before}{opening}\n\n{content}\n\n{closing}{after}", encoding="utf-8")
                break
        else:
            raise ValueError(f"no page has a block named {name!r}")


def publish_validation(items):
    """Publish tables with the release that measured them, and save figures as images/validation-NAME.png."""
    for name, item in items.items():
        if isinstance(item, str):
            pages = [DOCS / "validation.md", DOCS / "validation-tables.md"]
            publish_blocks({name: f"{item}\n\nMeasured on release {__version__}."}, pages)
        else:
            item.savefig(DOCS / "images" / f"validation-{name}.png", dpi=100)
