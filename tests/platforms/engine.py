"""Runner for the pipeline on an installed Nextflow engine."""

import csv
from pathlib import Path
from typing import NamedTuple

from tests.platforms.support import PROGRAMS, run_install_script, run_process
from tests.studies import ROOT

VERSIONS = ("23.10.1", "24.10.5")
PIPELINE = ROOT / "nextflow"


def install_nextflow(version=VERSIONS[-1]):
    """Install Nextflow `version` if missing, and return the path of its executable."""
    directory = PROGRAMS / f"nextflow-{version}"
    run_install_script("nextflow", directory, version)
    return directory / "nextflow"


class Engine(NamedTuple):
    """A Nextflow version and its launch directory."""

    version: str
    directory: Path

    @property
    def output_directory(self):
        return self.directory / "out"

    def run_command(self, *command, env=None, path=(), **options):
        env = {"NXF_HOME": self.directory / "home", "NXF_ANSI_LOG": "false"} | (env or {})
        return run_process(
            *command,
            cwd=self.directory,
            env=env,
            path=(*path, install_nextflow(self.version).parent),
            **options,
        )

    def run_pipeline(self, *arguments, pipeline=PIPELINE, **options):
        return self.run_command(
            "nextflow", "run", pipeline, "--outdir", self.output_directory, *arguments, **options
        )

    def read_tasks(self):
        """Return the rows of the last run's trace, with each task's `tool` (such as SEMGSA) and `tag`."""
        with (self.output_directory / "pipeline_info" / "execution_trace.txt").open() as stream:
            rows = list(csv.DictReader(stream, delimiter="\t"))
        for row in rows:
            row["tool"], row["tag"] = row["name"].rpartition("PATHSOURCE_")[2].removesuffix(")").split(" (")
        return rows
