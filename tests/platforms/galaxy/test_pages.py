"""Browser tests of the tools in Galaxy's web interface."""

import itertools
import json
import re

import pytest
from playwright.sync_api import expect

from tests.platforms.forms import WORKFLOW
from tests.platforms.galaxy.history import History, assert_same_outputs, read_test_files
from tests.platforms.galaxy.pages import Form, display_dataset, open_authenticated_page, read_dataset_info
from tests.platforms.galaxy.server import wait_until
from tests.platforms.make_test_data import SPECIAL_TARGETS
from tests.platforms.support import TEST_DATA, run_cli_in_directory

pytestmark = pytest.mark.integration

STUDY = ("--kgml=kgml.zip", "--gene-names=gene_names.tsv", "--samples=samples.tsv")


@pytest.fixture(scope="module")
def page(galaxy):
    with open_authenticated_page(galaxy) as opened:
        yield opened


@pytest.fixture
def history(galaxy):
    files = read_test_files("kgml.zip", "gene_names.tsv", "graphs.zip", "samples.tsv", "regulons.tsv")
    return History(galaxy).upload(files | {"Ann's matrix": (TEST_DATA / "expression.tsv").read_bytes()})


def open_tool_form(page, history, tool):
    return Form(page, history, f"/?tool_id=pathsource_{tool}")


def test_imported_workflow_has_no_overlapping_nodes_and_runs(page, history, galaxy, tmp_path):
    existing_ids = {workflow["id"] for workflow in galaxy.request_json("workflows")}
    page.goto("/workflows/import")
    page.click(".workflow-import-file-link")
    page.set_input_files("#center input[type=file]", WORKFLOW)
    page.get_by_role("button", name="Import", exact=True).click()
    [imported] = wait_until(
        lambda: {workflow["id"] for workflow in galaxy.request_json("workflows")} - existing_ids
    )

    page.goto(f"/workflows/edit?id={imported}")
    expect(page.locator(".workflow-node", has_text="Combine")).to_contain_text("report")
    expect(page.get_by_text("Issues loading this workflow")).to_be_hidden()
    boxes = [node.bounding_box() for node in page.locator(".workflow-node").all()]
    for first, second in itertools.combinations(boxes, 2):
        assert any(
            first[axis] + first[size] <= second[axis] or second[axis] + second[size] <= first[axis]
            for axis, size in (("x", "width"), ("y", "height"))
        )

    form = Form(page, history, f"/workflows/run?id={imported}")
    form.select_option("KGML", "kgml.zip")
    form.select_option("Gene symbols", "gene_names.tsv")
    form.select_option("Expression matrix", "Ann's matrix")
    form.select_option("Sample sheet", "samples.tsv")
    form.select_option("Regulons", "regulons.tsv")
    form.fill_text("Reference level", "control")
    form.fill_text("Target level", "treated")
    form.submit()
    [combined] = wait_until(lambda: [job for job in history.wait_for_jobs() if "combine" in job["tool_id"]])
    options = (*STUDY, "--expression=expression.tsv", "--reference=control", "--regulons=regulons.tsv")
    assert_same_outputs(history.fetch_outputs(combined), run_cli_in_directory(TEST_DATA, tmp_path, *options))


def test_form_marks_required_fields_and_error_names_dataset_and_field(page, history):
    history.upload({"Ann's sheet β": (TEST_DATA / "samples.tsv").read_bytes()})
    form = open_tool_form(page, history, "sem_gsa")
    labels = ("Pathway graphs", "Expression matrix", "Sample sheet", "Gene ID map")
    assert [label for label in labels if form.is_labelled_optional(label)] == ["Gene ID map"]
    expect(page.locator("#center")).to_contain_text("did not recognise its type")
    form.fill_text("Group column", "sub type")
    form.fill_text("Reference level", SPECIAL_TARGETS[0])
    inputs = {"graphs": history.items["graphs.zip"], "expression": history.items["Ann's matrix"]}
    inputs |= {"comparison|reference": "control", "samples": None}
    assert json.loads(history.get_validation_errors("sem_gsa", inputs)).keys() == {"samples"}

    form.select_only_dataset("Pathway graphs", "graphs.zip")
    form.select_only_dataset("Expression matrix", "Ann's matrix")
    form.select_option("Sample sheet", "Ann's sheet")
    form.submit()

    info = read_dataset_info(page, ": pathways")
    assert info.startswith("Error: Ann's sheet β")
    assert '"Target level"' in info
    assert all(level in info for level in SPECIAL_TARGETS)
    assert not re.search(r"--[a-z]|/tmp|dataset_", history.wait_for_jobs()[0]["stderr"])


def test_count_collection_runs_one_job_and_displays_summary_and_report(page, galaxy, lab, mirror, tmp_path):
    counts = {file.stem: file.read_bytes() for file in (lab / "counts").iterdir()}
    history = History(galaxy).upload({"sheet": (lab / "samples.tsv").read_bytes()}, {"my counts": counts})
    form = open_tool_form(page, history, "run")
    form.select_collection("Expression matrix", "my counts")
    form.select_option("Sample sheet", "sheet")
    form.select_option("Compare", "Doses")
    form.fill_text("Formula", "~ batch + dose")
    form.fill_text("Term to test", "dose")
    form.select_option("Pathways", "open database")
    expect(page.locator("#center")).to_contain_text("It downloads as a zip")
    form.button.click()
    expect(form.locate_field("Species of the study")).to_contain_text("Choose the species")
    form.select_option("Species of the study", "Human")
    form.submit()

    [job] = history.wait_for_jobs()
    options = ("--expression=counts", "--samples=samples.tsv", "--formula=~ batch + dose", "--term=dose")
    expected = run_cli_in_directory(
        lab, tmp_path / "direct", *options, "--database=wikipathways", "--species=human", env=mirror
    )
    assert_same_outputs(history.fetch_outputs(job), expected)
    assert "report.html" not in job["stderr"]

    with page.expect_response(re.compile(f"{job['outputs']['summary']['id']}/display")) as response:
        display_dataset(page, ": summary")
    assert response.value.headers["content-type"] == "application/pdf"
    assert "attachment" not in response.value.headers.get("content-disposition", "")

    galaxy.request_json("sanitize_allow?tool_id=pathsource_run", {}, "PUT")
    report = display_dataset(page, ": report")
    title = (expected / "pathways.tsv").read_text().splitlines()[1].split("\t")[2]
    report.locator("article input[type=search]").first.wait_for()
    report.locator(".pathway-findings .name", has_text=title).first.click()
    expect(report.locator("dialog[open] #dialog-title")).to_contain_text(title)


@pytest.mark.parametrize(
    "sheet",
    [
        '"sample"\t"state"\n{rows}',
        "state\n{rows}",
        "#sample\tstate\n{rows}",
        "The samples of May\nsample\tstate\n{rows}",
    ],
    ids=["quotes", "row names", "leading #", "title line"],
)
def test_typed_levels_work_with_every_sheet_layout(page, history, sheet):
    """Use a level whose name equals the column header."""
    names = [line.split("\t")[0] for line in (TEST_DATA / "samples.tsv").read_text().splitlines()[1:]]
    row = '"{}"\t"{}"\n' if '"' in sheet else "{}\t{}\n"
    rows = "".join(row.format(name, "rest" if "control" in name else "state") for name in names)
    form = open_tool_form(page, history.upload({"odd sheet": sheet.format(rows=rows).encode()}), "sem_gsa")
    form.select_only_dataset("Pathway graphs", "graphs.zip")
    form.select_only_dataset("Expression matrix", "Ann's matrix")
    form.select_option("Sample sheet", "samples.tsv")
    form.fill_text("Group column", "state")
    form.fill_text("Reference level", "rest")
    form.select_option("Sample sheet", "odd sheet")
    form.submit()
    assert b"\nstate_vs_rest\tdemo90010" in history.fetch_outputs(history.wait_for_jobs()[0])["pathways"]
