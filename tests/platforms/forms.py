"""Generator of the files derived from the Galaxy forms: `python -m tests.platforms.forms`.

These are fields.json, which has each option's label and each form's options,
and the state of the workflow's steps.
"""

import json
import re
from copy import deepcopy

import yaml
from lxml import etree

from pathsource.cli.main import TOOLS
from tests.studies import ROOT

WRAPPERS = ROOT / "galaxy-wrappers"
FIELDS = WRAPPERS / "fields.json"
WORKFLOW = WRAPPERS / "pathsource.gxwf.yml"
WRAPPED_COMMANDS = ("run", *TOOLS)
FORMS = {command: command for command in WRAPPED_COMMANDS} | {"run-statistics": "run"}  # command by form
_LABELS_WITHOUT_FIELD = {
    "--debug": "the job's log",
    "--kegg-timeout": "the server's KEGG timeout",
    "--kegg-url": "the server's KEGG address",
    "--out": "output",
    "--threads": "threads",
    "report.html": "the report",
}


def load_galaxy_tool(command):
    """Return the tool XML of `command` with macros and tokens expanded, without importing Galaxy."""
    macros = [node for file in WRAPPERS.glob("macros*.xml") for node in etree.parse(file).getroot()]
    macros_by_name = {node.get("name"): node for node in macros if node.tag in ("xml", "token")}
    tool = etree.parse(WRAPPERS / f"{command.replace('-', '_')}.xml").getroot()
    while (call := tool.find(".//expand")) is not None:
        macro = macros_by_name[call.get("macro")]
        values = {
            key.removeprefix("token_"): value for key, value in macro.items() if key.startswith("token_")
        }
        values |= dict(call.attrib)
        body = deepcopy(macro)
        for variable in body.iter("environment_variable"):
            variable.text = variable.text.replace("@FORM@", values["form"])
        for element in body.iter("*"):
            for key, text in element.items():
                element.set(key, re.sub("@([A-Z_]+)@", lambda m, v=values: v.get(m[1].lower(), m[0]), text))
        for placeholder in body.findall(".//yield"):
            children = [node for node in call if node.tag != "token"]
            _replace_element(
                placeholder,
                deepcopy(children if placeholder.get("name") is None else call.findall("token/*")),
            )
        _replace_element(call, list(body))
    text = etree.tostring(tool, encoding="unicode")
    while token := re.search("@[A-Z_]+@", text):
        text = text.replace(
            token[0], macros_by_name[token[0]].text.replace("&", "&amp;").replace("<", "&lt;")
        )
    return etree.fromstring(text)


def _replace_element(element, replacements):
    parent = element.getparent()
    index = parent.index(element)
    parent[index : index + 1] = replacements


def render_fields():
    fields = dict(_LABELS_WITHOUT_FIELD)
    flags_by_form = {}
    for form in FORMS:
        tool = load_galaxy_tool(form)
        if form in TOOLS:
            fields[form] = f'"{tool.get("name")}"'
        flags_by_form[tool.get("name")] = " ".join(sorted({*tool.xpath("inputs//param/@argument")}))
        for param in tool.iterfind("inputs//param[@argument]"):
            flag = param.get("argument")
            label = param.get("label")
            fields[flag] = f'"{label}"'
            for option in param.iterfind("option"):
                fields[f"{flag} {option.get('value')}"] = f'"{label}: {option.text.partition(" (")[0]}"'
            for switch_label in param.xpath("../param[@name=$name]/@label", name=f"no_{flag[2:]}"):
                fields[f"{flag} none"] = f'"{switch_label}"'
    return json.dumps({"labels": dict(sorted(fields.items())), "forms": flags_by_form}, indent=1) + "\n"


def render_workflow():
    """Return the workflow YAML with a value for every field, which Galaxy's import requires."""
    workflow = yaml.safe_load(WORKFLOW.read_text())
    for step in workflow["steps"].values():
        tool = load_galaxy_tool(step["tool_id"].removeprefix("pathsource_").replace("_", "-"))
        step["tool_version"] = tool.get("version")
        step["state"] = _build_default_state(tool.find("inputs"), set(step["in"]))
    return yaml.safe_dump(workflow, sort_keys=False, width=110)


def _build_default_state(group, connected, prefix=""):
    state = {}
    for element in group.iterchildren("param", "section", "conditional"):
        name = element.get("name") or element.get("argument")[2:].replace("-", "_")
        if element.tag != "param":
            state[name] = _build_default_state(element, connected, f"{prefix}{name}|")
        else:
            state[name] = (
                {"__class__": "ConnectedValue"} if prefix + name in connected else _get_default_value(element)
            )
        if element.tag == "conditional":
            [case] = element.xpath("when[@value=$value]", value=_get_default_value(element.find("param")))
            state[name] |= _build_default_state(case, connected, f"{prefix}{name}|")
    return state


def _get_default_value(param):
    if param.get("type") == "select":
        choices = [] if param.get("optional") == "true" else param.xpath("option/@value")
        return next(map(str, [*param.xpath("option[@selected='true']/@value"), *choices]), None)
    return False if param.get("type") == "boolean" else param.get("value") or None


if __name__ == "__main__":
    FIELDS.write_text(render_fields())
    WORKFLOW.write_text(render_workflow())
