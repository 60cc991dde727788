"""Builders of small synthetic pathway files, and accessors for the parsed pathways."""

import io
import zipfile
from dataclasses import fields

import numpy as np

from pathsource.core.pathway import ORIGINS


def build_kgml(body, pathway_id="xyz00001", title="Invented signalling"):
    return (
        '<?xml version="1.0"?>\n<!DOCTYPE pathway SYSTEM "absent.dtd">\n'
        f'<pathway name="path:{pathway_id}" org="{pathway_id[:-5]}" title="{title}" '
        f'link="https://www.kegg.jp/pathway/{pathway_id}">{body}</pathway>\n'
    ).encode()


def build_entry(entry_id, names, entry_type="gene", children=""):
    prefix = {"gene": "xyz", "compound": "cpd"}.get(entry_type, "ko")
    name = " ".join(f"{prefix}:{identifier}" for identifier in names.split())
    return f'<entry id="{entry_id}" name="{name}" type="{entry_type}">{children}</entry>'


def build_group(entry_id, *members):
    return build_entry(entry_id, "", "group", "".join(f'<component id="{member}"/>' for member in members))


def build_relation(source, target, *subtypes):
    children = "".join(f'<subtype name="{name}"/>' for name in subtypes)
    return f'<relation entry1="{source}" entry2="{target}" type="PPrel">{children}</relation>'


def build_reaction(attributes, substrate, product):
    children = f'<substrate name="cpd:{substrate}"/><product name="cpd:{product}"/>'
    return f"<reaction {attributes}>{children}</reaction>"


SIGNALLING = "".join(
    [
        build_entry(1, "11 12", children='<graphics x="10" y="20"/>'),
        build_entry(2, "20", children='<graphics type="line" coords="0,0,4,8"/>'),
        build_entry(3, "30"),
        build_entry(4, "40"),
        build_entry(5, "50"),
        build_entry(6, "C1", "compound"),
        build_group(7, 3, 4),
        build_relation(1, 2, "activation", "phosphorylation"),
        build_relation(2, 7, "inhibition"),
        build_relation(4, 6, "activation"),
        build_relation(6, 5, "activation"),
        build_reaction('id="5" type="irreversible"', "C1", "C2"),
    ]
)


def build_graphml(body, keys="", edgedefault="directed"):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
        f'{keys}<graph edgedefault="{edgedefault}">{body}</graph></graphml>'
    ).encode()


def build_gpml(body, pathway_id="WP99999", title="Invented"):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<Pathway xmlns="http://pathvisio.org/GPML/2013a" '
        f'Name="{title}" Version="{pathway_id}_r1" Organism="Homo sapiens">{body}</Pathway>'
    ).encode()


def build_reactome_gpml(body, number=1, release=88, title="Invented"):
    metadata = (
        f'<Comment>Reactome version: {release}</Comment><Attribute Key="reactome_id" Value="{number}"/>'
    )
    return build_gpml(metadata + body, "", title)


def build_reactome_reaction(key, inputs, outputs, regulators=()):
    """Build a reaction's interactions. `regulators` holds (shape ID, arrowhead) pairs."""
    anchors = "".join(f'<Anchor GraphId="{key}{end}"/>' for end in ("in", "out", "mid"))
    return (
        f"<Interaction><Graphics><Point/><Point/>{anchors}</Graphics></Interaction>"
        + "".join(build_interaction(shape_id, f"{key}in") for shape_id in inputs)
        + "".join(build_interaction(f"{key}out", shape_id, "Arrow") for shape_id in outputs)
        + "".join(build_interaction(shape_id, f"{key}mid", head) for shape_id, head in regulators)
    )


def build_signor_table(*rows):
    """Build a table from `|`-separated `rows`: name, type and ID of both endpoints, effect, mechanism."""
    header = "pathway_id|pathway_name|entitya|typea|ida|entityb|typeb|idb|effect|mechanism|sentence\n"
    body = "".join(f'SIGNOR-X|Invented|{row}|"A quotation, left open\n' for row in rows)
    return (header + body).replace("|", "\t").encode()


def build_data_node(key, label, identifier="", database="Entrez Gene", kind="GeneProduct", member_of=""):
    return (
        f'<DataNode GraphId="{key}" TextLabel="{label}" Type="{kind}" GroupRef="{member_of}">'
        f'<Graphics CenterX="1.5" CenterY="2"/><Xref Database="{database}" ID="{identifier}"/></DataNode>'
    )


def build_interaction(start, end, head="", anchor="", tail=""):
    return (
        f'<Interaction><Graphics><Point GraphRef="{start}" ArrowHead="{tail}"/><Point X="1" Y="1"/>'
        f'<Point GraphRef="{end}" ArrowHead="{head}"/>'
        + (f'<Anchor GraphId="{anchor}"/>' if anchor else "")
        + "</Graphics></Interaction>"
    )


def build_zip(files, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def get_arc_weights(pathway):
    """Return the arc weights of `pathway`, keyed by `SOURCE>TARGET`."""
    names = [f"{pathway.genes[source]}>{pathway.genes[target]}" for source, target in pathway.arcs]
    return dict(zip(names, pathway.weights.tolist(), strict=True))


def get_transcriptional_arcs(pathway):
    return {
        arc
        for arc, is_transcriptional in zip(get_arc_weights(pathway), pathway.is_transcriptional, strict=True)
        if is_transcriptional
    }


def get_arc_origins(pathway):
    return dict(zip(get_arc_weights(pathway), (ORIGINS[code] for code in pathway.origins), strict=True))


def to_comparable(value):
    """Convert a dataclass or array `value` recursively to dicts and lists, which compare by value."""
    if hasattr(value, "__dataclass_fields__"):
        return {field.name: to_comparable(getattr(value, field.name)) for field in fields(value)}
    return value.tolist() if isinstance(value, np.ndarray) else value
