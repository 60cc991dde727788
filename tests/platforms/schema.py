"""Generator of nextflow/nextflow_schema.json from the declared options of `pathsource run`."""

import json
import re

from pathsource._version import __version__
from pathsource.commands import COMMANDS
from pathsource.core.declaration import format_flag
from pathsource.identifiers.species import BY_KEGG_CODE, HUMAN
from pathsource.methods.registry import METHODS
from tests.studies import ROOT

SCHEMA = ROOT / "nextflow" / "nextflow_schema.json"
PARAMETER_NAMES = {"samples": "input", "expression": "matrix", "out": "outdir"}  # as in nf-core
REQUIRED = ("outdir",)
_TYPES = {"integer": "integer", "number": "number", "flag": "boolean"}
_METHODS = [method.command for method in METHODS.values()]
_PROCESS_INPUTS = {
    "organism": "kegg-to-graph",
    "database": "get-pathways",
}  # passed by main.nf as process inputs
_SPECIES_OPTIONS = ("species", "organism", "refresh")  # which statistics and networks need too


def _list_species_names(species):
    names = (name for item in species for name in (item.name, item.latin, item.kegg_code, str(item.taxon)))
    return sorted(name.lower().replace("_", " ") for name in names)


_TRANSLATED_SPECIES = [species for species in BY_KEGG_CODE.values() if species.hcop_name]
_RULE_OVERRIDES = {
    "species": {
        "x-has-orthologs": _list_species_names(_TRANSLATED_SPECIES),
        "x-has-networks": _list_species_names([HUMAN, *_TRANSLATED_SPECIES]),
    },
    "regulons": {"format": "path"},
    "signalling": {"format": "path"},
    "outdir": {"format": "directory-path", "exists": False},
    "graphs": {"format": "path"},
    "gene_names": {"format": "path"},
    "organism": {"pattern": "^[A-Za-z]{2,5}$", "errorMessage": "must be a KEGG organism code such as hsa"},
    "methods": {"default": ",".join(_METHODS)},
    "threads": {"description": "The number of cores for each method task and for the report.", "default": 1},
}
_EXECUTION = {
    "shards": {
        "type": "integer",
        "description": "The number of tasks for sem-gsa and for source-set.",
        "default": 1,
        "minimum": 1,
        "maximum": 10000,
    },
    "max_memory": {
        "type": "string",
        "description": "The maximum memory that a task may request.",
        "default": "64.GB",
        "pattern": r"^\d+(\.\d+)?[. ]?[MGT]B$",
        "errorMessage": "must be an amount such as 16.GB",
    },
    "max_time": {
        "type": "string",
        "description": "The maximum run time that a task may request.",
        "default": "24.h",
        "pattern": r"^\d+[. ]?[mhd]$",
        "errorMessage": "must be a duration such as 4.h",
    },
    "container": {
        "type": "string",
        "description": "The image's name, or the absolute path of a SIF file.",
        "default": f"localhost/pathsource:{__version__}",
    },
    "queue": {
        "type": "string",
        "description": "The partition for the slurm profile (default: the cluster's).",
    },
    "ignore_params": {
        "type": "string",
        "description": "Parameters of your site's configuration, with commas between them.",
    },
    "help": {"type": "boolean", "description": "List the parameters.", "default": False},
}


def render_schema():
    remaining = dict(COMMANDS["run"].options)  # an option in several groups is listed in the first
    groups = {
        title: {
            PARAMETER_NAMES.get(name, name): _build_rule(name, remaining.pop(name))
            for name in options
            if name in remaining
        }
        for title, options in COMMANDS["run"].groups.items()
    }
    groups["execution"] |= _EXECUTION
    definitions = {
        re.sub(r"\W", "_", title.lower()): {
            "title": title[0].upper() + title[1:],
            "type": "object",
            "required": [name for name in REQUIRED if name in rules],
            "properties": rules,
        }
        for title, rules in groups.items()
    }
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$comment": "Generated from the options' declarations, by `python -m tests.docs.reference`.",
        "title": "pathsource pipeline parameters",
        "description": "Topology-based pathway analysis with SEMgsa and SourceSet",
        "type": "object",
        "$defs": definitions,
        "allOf": [{"$ref": f"#/$defs/{name}"} for name in definitions],
    }
    return json.dumps(schema, indent=2) + "\n"


def _build_rule(name, option):
    text = re.sub(r"--([a-z-]+)", lambda match: f"--{_to_parameter_name(match[1])}", option.description)
    list_hint = " Put commas between several." * (option.kind in ("words", "columns"))
    rule = {
        "type": _TYPES.get(option.kind, "string"),
        "description": f"{text[0].upper()}{text[1:]}.{list_hint}",
    }
    if option.kind in ("path", "paths"):
        rule |= {"format": "file-path" if option.kind == "path" else "file-path-pattern", "exists": True}
        if option.metavar == "FILE|none":
            rule["description"] += " Or none."
            rule |= {"x-accepts-none": True, "x-options": _get_module_flags(name)}
    elif name not in ("methods", "threads"):
        rule["x-options"] = _get_module_flags(name)
    if option.kind == "words":
        rule["x-repeated"] = True
    if option.choices and option.kind == "words":
        choice_pattern = f"({'|'.join(option.choices)})"
        message = f"must be among {', '.join(option.choices)}"
        rule |= {"pattern": f"^{choice_pattern}(, ?{choice_pattern})*$", "errorMessage": message}
    elif option.choices:
        rule["enum"] = list(option.choices)
    keys = ("minimum", "maximum") if option.kind == "integer" else ("exclusiveMinimum", "exclusiveMaximum")
    rule |= {
        key: limit
        for key, limit in zip(keys, (option.minimum, option.maximum), strict=True)
        if limit is not None
    }
    return rule | _RULE_OVERRIDES.get(PARAMETER_NAMES.get(name, name), {})


def _to_parameter_name(option):
    return PARAMETER_NAMES.get(option, option.replace("-", "_"))


def _get_module_flags(name):
    """Return the flag of the `run` option `name` by module. Matrix options go only to prepare-expression."""
    flags = {
        command.name: format_flag(name)
        for command in COMMANDS.values()
        if name in command.options and command.name not in ("run", "demo", "moralize-triangulate")
    }
    if "prepare-expression" in flags and name not in _SPECIES_OPTIONS:
        flags = {"prepare-expression": flags["prepare-expression"]}
    if name in (*_SPECIES_OPTIONS, "orthologs"):
        flags.pop("combine-results", None)  # get-pathways has translated its graphs
    flags.pop(_PROCESS_INPUTS.get(name), None)
    for method in METHODS.values():
        if name.startswith(f"{method.name}_"):
            flags[method.command] = format_flag(name.removeprefix(f"{method.name}_"))
    return {tool.replace("-", ""): flag for tool, flag in flags.items()}
