"""The parsers, derived from the commands' declared options. Nothing heavy is imported for `--help`."""

import argparse
from typing import Any

from pathsource._version import __version__
from pathsource.commands import COMMANDS
from pathsource.core.declaration import Option, format_flag


def build_parser(command: str | None = None, prog: str | None = None) -> argparse.ArgumentParser:
    """Build the parser of `command`, or of `pathsource` itself. An option that is not given is None."""
    parser = argparse.ArgumentParser(prog=prog or command or "pathsource", allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"pathsource {__version__}")
    if command is None:
        parser.description = "Find which pathways changed, and which genes started the change."
        commands = parser.add_subparsers(metavar="COMMAND", required=True)
        for name, subcommand in COMMANDS.items():
            commands.add_parser(name, help=subcommand.description.partition("\n")[0])
        return parser
    declared = COMMANDS[command]
    parser.description = declared.description
    remaining = dict(declared.options)
    for heading, options in declared.groups.items():
        group = parser.add_argument_group(heading)
        for name in filter(remaining.__contains__, options):
            settings = _get_argument_settings(remaining.pop(name))
            if name == declared.positional:
                group.add_argument(name, **settings)
            else:
                group.add_argument(
                    format_flag(name), required=name in (*declared.required, "out"), **settings
                )
    parser.add_argument("--quiet", action="store_true", help="print warnings and errors only")
    parser.add_argument("--debug", action="store_true", help="show the traceback of an error")
    return parser


def _get_argument_settings(option: Option) -> dict[str, Any]:
    help_settings = {"help": option.description.replace("%", "%%")}
    if option.kind == "flag":
        return {**help_settings, "action": "store_true"}
    by_kind: dict[str, dict[str, Any]] = {
        "integer": {"type": int},
        "number": {"type": float},
        "paths": {"nargs": "+", "action": "extend"},
        "words": {"nargs": "+", "action": "extend"},
        "columns": {"type": _split_columns, "action": "extend"},
    }
    display_settings = {"metavar": option.metavar, "choices": option.choices or None}
    return {**help_settings, **display_settings, **by_kind.get(option.kind, {})}


def _split_columns(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]
