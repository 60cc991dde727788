"""The wrappers use only options that the tools have, with the tools' choices and defaults."""

import json
import re

import pytest
import yaml

from pathsource.cli.main import TOOLS, build_parser
from pathsource.commands import COMMANDS
from pathsource.core.declaration import format_flag
from tests.platforms.forms import (
    FIELDS,
    FORMS,
    WORKFLOW,
    WRAPPED_COMMANDS,
    WRAPPERS,
    load_galaxy_tool,
    render_fields,
    render_workflow,
)
from tests.platforms.schema import PARAMETER_NAMES, SCHEMA, render_schema
from tests.platforms.support import TEST_DATA
from tests.studies import ROOT

NEXTFLOW = ROOT / "nextflow"
GROUPS = json.loads(render_schema())["$defs"].values()
PARAMETERS = {name: rule for group in GROUPS for name, rule in group["properties"].items()}
NOT_WRAPPED = {"--help", "--version", "--quiet", "--debug", "--kegg-timeout"}


def get_parser_actions(command):
    by_flag = {
        option: action for action in build_parser(command)._actions for option in action.option_strings
    }
    for name, declared in COMMANDS[command].options.items():
        if format_flag(name) in by_flag:
            by_flag[format_flag(name)].default = declared.default
    return by_flag


def extract_flags(text):
    """Return the flags in `text`, literal or passed to a format function, ignoring comments."""
    code = re.sub(r"(?m)^\s*//.*", "", text)
    return {
        f"--{name}"
        for name in re.findall(r"(?:(?<![\w-])--|(?:formatOption|formatFileOption)\(')([a-z][\w-]*)", code)
    }


@pytest.mark.parametrize("tool", TOOLS)
def test_nextflow_module_uses_declared_options_and_stages_all_files(tool):
    module = (NEXTFLOW / "modules" / "pathsource" / tool.replace("-", "") / "main.nf").read_text()
    assert re.search(rf'"""\n +{tool} \\', module)
    command = COMMANDS[tool]
    files = {
        format_flag(name) for name, option in command.options.items() if option.kind in ("path", "paths")
    }
    files -= {format_flag(command.positional or ""), "--samples" * (tool == "moralize-triangulate")}
    if tool not in ("get-pathways", "find-regulators", "score-samples"):
        files -= {"--orthologs"}  # get-pathways has translated their graphs
    flags = extract_flags(module) | (
        {"--expression", "--statistics"} if "formatStudyOption(" in module else set()
    )
    assert files <= flags <= set(get_parser_actions(tool))


def test_schema_is_up_to_date():
    assert SCHEMA.read_text() == render_schema(), "run `python -m tests.docs.reference`"


def test_every_run_option_is_a_forwarded_parameter():
    assert {PARAMETER_NAMES.get(name, name) for name in COMMANDS["run"].options} <= set(PARAMETERS)
    code = "".join(file.read_text() for pattern in ("*.nf", "*.config") for file in NEXTFLOW.rglob(pattern))
    referenced = set(re.findall(r"\b(?:params|parameters)\.([a-z_]+)\b", code))
    forwarded = {name for name, rule in PARAMETERS.items() if rule.get("x-options")}
    assert referenced | forwarded == set(PARAMETERS)


def test_pipeline_defaults_match_schema():
    [block] = re.findall(r"(?ms)^params \{(.*?)^\}", (NEXTFLOW / "nextflow.config").read_text())
    declared = {
        name: json.loads(text.replace("'", '"')) for name, text in re.findall(r"(\w+) += (.+)", block)
    }
    defaults = {name: rule["default"] for name, rule in PARAMETERS.items() if "default" in rule}
    assert {name: value for name, value in declared.items() if value is not None} == defaults


@pytest.mark.parametrize("command", WRAPPED_COMMANDS)
def test_galaxy_tool_exposes_exactly_the_command_options(command):
    tool = load_galaxy_tool(command)
    script = tool.findtext("command")
    assert re.search(rf"(?m)^(pathsource )?{command}$", script)
    switches = {param.get("truevalue") for param in tool.iterfind("inputs//param[@truevalue]")}
    omitted_flags = {"-h", "--kegg-url", "--shard", "--strict", "--statistics"}  # the last has its own form
    omitted_flags |= set() if command == "run" else {"--contrasts"}  # the form has one contrast
    omitted_flags |= (
        set() if "--kgml" in get_parser_actions(command) else {"--organism"}
    )  # --species does the same
    assert extract_flags(script) | switches == set(get_parser_actions(command)) - NOT_WRAPPED - omitted_flags


@pytest.mark.parametrize("form", FORMS)
def test_galaxy_form_passes_every_field_and_meets_iuc_standards(form):
    tool = load_galaxy_tool(form)
    passed_flags = extract_flags(tool.findtext("command")) | {*tool.xpath("inputs//param/@truevalue")}
    assert {*tool.xpath("inputs//param/@argument")} <= passed_flags
    assert tool.get("name").split()[0] == "pathsource"
    assert tool.xpath("environment_variables/*[@name='PATHSOURCE_FORM']/text()") == [tool.get("name")]
    assert tool.xpath("required_files/include/@path") == [FIELDS.name]
    assert tool.xpath("creator/organization/@name")


@pytest.mark.parametrize(("form", "command"), FORMS.items())
def test_galaxy_form_matches_command_choices_and_defaults(form, command):
    by_flag = get_parser_actions(command)
    for param in load_galaxy_tool(form).iterfind("inputs//param[@argument]"):
        action = by_flag[param.get("argument")]
        if action.choices:
            assert set(param.xpath("option/@value")) == set(action.choices) - {
                "kegg"
            }  # KEGG requires consent
        if action.choices and action.default:
            selected = param.xpath("option[@selected='true']/@value")
            assert selected == (list(action.default) if action.nargs else [action.default])
        if param.get("type") in ("integer", "float"):
            assert str(param.get("value")) == str(action.default)


def test_fields_and_workflow_state_match_forms():
    assert FIELDS.read_text() == render_fields(), "run `python -m tests.platforms.forms`"
    assert WORKFLOW.read_text() == render_workflow(), "run `python -m tests.platforms.forms`"


def test_help_documents_leading_table_columns(cli, tmp_path):
    cli("combine-results", TEST_DATA / "semgsa.zip", TEST_DATA / "sourceset.zip", "--out", tmp_path)
    _, *parts = load_galaxy_tool("run").findtext("help").split("Column of ")
    for name, part in zip(("pathways", "genes", "regulators"), parts, strict=True):
        columns = re.findall(r"(?m)^``(\w+)``", part)
        assert (tmp_path / f"{name}.tsv").read_text().split("\t")[3 : 3 + len(columns)] == columns
        assert len(columns) >= 8


def test_tools_have_required_tool_shed_metadata():
    """Check the metadata offline: planemo's equivalent check calls the Tool Shed."""
    shed = yaml.safe_load((WRAPPERS / ".shed.yml").read_text())
    expected_keys = {"name", "owner", "description", "long_description", "categories", "homepage_url"}
    assert expected_keys | {"remote_repository_url", "auto_tool_repositories", "suite"} <= set(shed)
    images = {load_galaxy_tool(command).findtext("requirements/container") for command in WRAPPED_COMMANDS}
    assert images == {PARAMETERS["container"]["default"]}


def test_stored_galaxy_test_results_can_be_combined(cli, tmp_path):
    results = (TEST_DATA / "semgsa.zip", TEST_DATA / "sourceset.zip")
    cli("combine-results", *results, "--graphs", TEST_DATA / "graphs.zip", "--out", tmp_path)
    assert "KINA1" in (tmp_path / "genes.tsv").read_text()
