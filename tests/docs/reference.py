"""Generator of docs/commands.md and the pipeline's schema from the commands' declared options."""

from pathsource.cli.main import TOOLS
from pathsource.commands import COMMANDS
from pathsource.core.declaration import format_flag
from pathsource.core.options import ExecutionOptions, MethodOptions
from pathsource.design.options import ContrastOptions
from pathsource.expression.options import MatrixOptions
from pathsource.graphs.options import NetworkOptions, SourceOptions
from tests.platforms.schema import SCHEMA, render_schema
from tests.studies import ROOT

PAGE = ROOT / "docs" / "commands.md"
_SHARED_GROUPS = {
    "Pathway options": SourceOptions.get_declarations(),
    "Study options": MatrixOptions.get_declarations() | {"statistics": COMMANDS["run"].options["statistics"]},
    "Network options": NetworkOptions.get_declarations(),
    "Comparison options": ContrastOptions.get_declarations(),
    "Statistical options": MethodOptions.get_declarations(),
    "Execution options": ExecutionOptions.get_declarations(),
}
_INTRODUCTION = """# Commands

This page is generated from the options' declarations. Each tool is an executable, and also a subcommand of
`pathsource`. All take `--help`, `--version`, `--quiet` (warnings and errors only) and `--debug` (the
traceback of an error).

A command exits with 0 on success, 2 for bad usage and 1 for bad data. Messages and progress go to stderr.

An output appears whole or not at all. A rerun replaces the files that the directory's `manifest.json` lists,
and leaves others alone. It refuses to replace a file that you edited or added, one of its own inputs, or
another command's output. The tools write only to `--out`, the temporary directory and the user's cache, which
`PATHSOURCE_CACHE` moves.
"""


def render_page():
    sections = [*map(_render_command, COMMANDS.values()), "## Shared options\n"]
    sections += [f"### {title}\n\n{_render_table(options)}" for title, options in _SHARED_GROUPS.items()]
    return "\n".join([_INTRODUCTION, *sections])


def _render_command(command):
    specific = dict(command.options)
    references = []
    for title, group in _SHARED_GROUPS.items():
        names = [name for name, option in group.items() if specific.get(name) == option]
        for name in names:
            del specific[name]
        if names:
            flags = "all" if len(names) == len(group) else _format_flags(names)
            references.append(f"- [{title}](#{title.lower().replace(' ', '-')}): {flags}\n")
    name = command.name if command.name in TOOLS else f"pathsource {command.name}"
    required = f"Required: {_format_flags([*command.required, 'out'])}.\n"
    parts = [f"## {name}\n\n{command.description}\n", required, "".join(references)]
    return "\n".join([*filter(None, parts), _render_table(specific, command.positional)])


def _format_flags(names):
    return ", ".join(f"`{format_flag(name)}`" for name in names)


def _render_table(options, positional=None):
    rows = ["| Option | Meaning |\n| --- | --- |\n"]
    for name, option in options.items():
        value = (option.metavar or "\\|".join(option.choices)) + "..." * (option.kind in ("paths", "words"))
        usage = value if name == positional else f"{format_flag(name)} {value}".strip()
        rows.append(f"| `{usage}` | {option.description} |\n")
    return "".join(rows)


if __name__ == "__main__":
    PAGE.write_text(render_page(), encoding="utf-8")
    SCHEMA.write_text(render_schema(), encoding="utf-8")
