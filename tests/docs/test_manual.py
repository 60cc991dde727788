"""The manual's commands run, its links resolve, and its command reference is up to date."""

import re
import shutil
import sys
import zipfile

import pandas as pd
import pytest

from pathsource.cli.main import main
from pathsource.graphs.databases.gene_names import read_gene_names
from pathsource.graphs.file_sources import read_pathways
from tests.docs import reference
from tests.graphs.kegg_mock import KeggMock, build_organism_replies
from tests.graphs.open_mock import build_wikipathways_replies
from tests.graphs.shared_mirror import build_shared_replies
from tests.platforms.support import run_process
from tests.studies import ROOT

PAGES = ["README.md", "CHANGELOG.md", *(f"docs/{page.name}" for page in sorted(ROOT.glob("docs/*.md")))]
BENCHMARK_PAGES = ["docs/performance.md", "docs/validation.md"]
PLATFORM_PAGES = ["docs/containers.md", "docs/galaxy.md", "docs/nextflow.md"]
SEPARATELY_TESTED_PAGES = [
    *BENCHMARK_PAGES,
    *PLATFORM_PAGES,
    "README.md",
    "docs/contributing.md",
    "docs/tutorial.md",
]


def read_code_blocks(page, language="sh"):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"))


def run_shell(script, working_directory, **env):
    return run_process("bash", "-euo", "pipefail", "-c", script, cwd=working_directory, env=env)


@pytest.fixture(scope="module")
def working_directory(tmp_path_factory):
    """Return a working directory that contains the demo's output."""
    working_directory = tmp_path_factory.mktemp("manual")
    assert main(["demo", "--quiet", "--out", str(working_directory / "demo")]) == 0
    return working_directory


@pytest.fixture(scope="module")
def kegg(working_directory):
    """Yield the variables of a mock KEGG and database mirror that serves the demo's genes as human."""
    inputs = working_directory / "demo" / "inputs"
    kgml = min(inputs.glob("kgml/*"))
    human = [
        re.sub(rb'demo(?=[:"\d])', b"hsa", file.read_bytes()) for file in (kgml, inputs / "gene_names.tsv")
    ]
    replies = build_organism_replies("hsa", {kgml.stem.replace("demo", "hsa"): human[0]}, human[1])
    graphs = read_pathways(working_directory / "demo" / "steps" / "graphs.zip")
    replies |= build_wikipathways_replies(graphs, read_gene_names(inputs / "gene_names.tsv").symbols)
    with KeggMock(replies) as mock:
        yield {"PATHSOURCE_KEGG_URL": mock.url, "PATHSOURCE_MIRROR": mock.url}


@pytest.mark.parametrize(
    "page", [page for page in PAGES if read_code_blocks(page) and page not in SEPARATELY_TESTED_PAGES]
)
def test_documented_commands_run_on_demo(working_directory, kegg, page):
    for block in read_code_blocks(page):
        run_shell(block, working_directory, **kegg)
        assert all((working_directory / out).exists() for out in re.findall(r"--out (\S+)", block))


def test_python_examples_run(working_directory):
    assert [page for page in PAGES if read_code_blocks(page, "python")] == ["docs/python.md"]
    output = run_process(
        sys.executable, "-c", "\n".join(read_code_blocks("docs/python.md", "python")), cwd=working_directory
    )
    assert "KINA1" in output
    assert (working_directory / "python-results" / "report.html").exists()


@pytest.mark.parametrize("page", BENCHMARK_PAGES)
def test_benchmark_commands_print_usage(page):
    """Run only `--help`, because the benchmarks are too slow for the test suite."""
    modules = re.findall(r"python -m (\S+)", "".join(read_code_blocks(page)))
    assert modules
    for module in set(modules):
        assert f"usage: python -m {module}" in run_process(sys.executable, "-m", module, "--help", cwd=ROOT)


def test_ci_runs_the_developers_commands():
    commands = (read_code_blocks("README.md")[1] + read_code_blocks("docs/contributing.md")[0]).splitlines()
    assert set(commands) <= set((ROOT / ".ci" / "run").read_text().splitlines())


def test_command_reference_is_up_to_date():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.render_page(), read_code_blocks(
        "docs/contributing.md"
    )[1]


@pytest.mark.parametrize("page", PAGES)
def test_relative_links_and_anchors_resolve(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    assert text.startswith("# ")
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)$", target.read_text(encoding="utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


@pytest.mark.integration
def test_readme_commands_run_in_fresh_clone(checkout, working_directory, kegg, tmp_path):
    demo, _, user_data, install = read_code_blocks("README.md")
    assert "KINA1" in run_shell(demo, checkout)
    for name in "expression.tsv", "samples.tsv":
        shutil.copy(working_directory / "demo" / "inputs" / name, checkout)
    run_shell(user_data, checkout, **kegg)
    assert (checkout / "results" / "report.html").exists()
    run_shell(install, checkout, UV_TOOL_DIR=tmp_path / "tools", UV_TOOL_BIN_DIR=tmp_path / "bin")
    assert "usage: sem-gsa" in run_process(tmp_path / "bin" / "sem-gsa", "--help")
    run_shell(read_code_blocks("docs/contributing.md")[1], checkout)
    assert not run_process("git", "status", "--porcelain", "docs", cwd=checkout)


@pytest.mark.integration
def test_tutorial_produces_documented_results(shared, tmp_path):
    """Run the tutorial with a mock KEGG that serves only hsa05220. Requires R with Bioconductor's ALL."""
    with zipfile.ZipFile(shared / "data" / "kgml" / "hsa.zip") as archive:
        kgml = archive.read(next(name for name in archive.namelist() if "hsa05220" in name))
    names = (shared / "data" / "kegg-replies" / "list_hsa.tsv").read_bytes()
    probes = pd.read_csv(shared / "data" / "id-maps" / "hgu95av2_probe_to_entrez.tsv", sep="\t")
    probes.set_axis(probes.index + 1).to_csv(tmp_path / "probes.csv")  # as R's write.csv does
    airway = shared / "data" / "studies" / "airway_counts_paired"
    pd.read_csv(airway / "expression.tsv.gz", sep="\t", index_col=0).rename_axis("").to_csv(
        tmp_path / "counts.csv"
    )
    sheet = pd.read_csv(airway / "samples.tsv", sep="\t", index_col=0).rename_axis("")
    sheet = sheet.assign(dex=sheet["group"].map({"control": "untrt", "treated": "trt"}), Run=sheet.index)
    sheet.rename(columns={"cell_line": "cell"}).drop(columns="group").to_csv(tmp_path / "airway.csv")
    replies = build_organism_replies("hsa", {"hsa05220": kgml}, names) | build_shared_replies(shared)
    with KeggMock(replies) as mock:
        hosts = {"PATHSOURCE_KEGG_URL": mock.url, "PATHSOURCE_MIRROR": mock.url}
        run_shell("".join(read_code_blocks("docs/tutorial.md")), tmp_path, **hosts)
    pathways = pd.read_parquet(tmp_path / "airway" / "pathways.parquet").set_index("title")
    assert pathways.loc["Glucocorticoid receptor pathway", "direction"] == "up"
    assert pathways.loc["Glucocorticoid receptor pathway", "rank"] <= 5
    sources = pd.read_parquet(tmp_path / "airway" / "genes.parquet")
    assert sources.loc[0, ["symbol", "is_likely_source"]].tolist() == ["NR3C1", True]
    assert pd.read_parquet(tmp_path / "airway" / "regulators.parquet")["symbol"][0] == "NR3C1"
    assert pd.read_parquet(tmp_path / "leukemia" / "genes.parquet")["symbol"][0] == "ABL1"
    genes = pd.read_parquet(tmp_path / "leukemia" / "pathway_genes.parquet")
    assert set(genes["symbol"][genes["role"] == "primary"]) == {"ABL1", "BCR"}
    assert (tmp_path / "direct-report" / "report.html").exists()
