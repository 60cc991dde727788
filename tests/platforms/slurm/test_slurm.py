from pathlib import Path

import pytest

from tests.platforms.engine import VERSIONS, Engine
from tests.platforms.support import TOOLS_BIN, assert_same_tables, read_documented_command
from tests.studies import ROOT

pytestmark = pytest.mark.integration

# Wraps a tool: logs the Slurm allocation, and kills the first attempt of shard 2.
SHIM = """#!/bin/bash
echo "$SLURM_JOB_ID $SLURMD_NODENAME $SLURM_JOB_PARTITION $SLURM_MEM_PER_NODE" >> '{log}'
if [[ $* == *--shard=2/3* ]] && mkdir '{log}.{tool}' 2>/dev/null; then {kill}; fi
exec '{tools}/{tool}' "$@"
"""
KILL_COMMANDS = {"sem-gsa": 'scancel "$SLURM_JOB_ID"; sleep 600', "source-set": "kill -KILL $$"}


@pytest.mark.parametrize("version", VERSIONS)
def test_killed_tasks_are_retried_with_more_memory_on_two_nodes(version, tmp_path, expected):
    shims = tmp_path / "bin"
    log = tmp_path / "jobs"
    shims.mkdir()
    for tool, kill in KILL_COMMANDS.items():
        (shims / tool).write_text(SHIM.format(log=log, tool=tool, kill=kill, tools=TOOLS_BIN))
        (shims / tool).chmod(0o755)
    (tmp_path / "nextflow").symlink_to(ROOT / "nextflow")
    engine = Engine(version, tmp_path)
    cluster = Path(__file__).with_name("cluster.sh")

    engine.run_command(
        cluster, tmp_path / "slurm", *read_documented_command("nextflow.md", "Slurm"), path=[shims]
    )

    assert_same_tables(engine.output_directory, expected)
    jobs = {job: allocation for job, *allocation in map(str.split, log.read_text().splitlines())}
    assert {node for node, _, _ in jobs.values()} == {"n1", "n2"}
    assert {partition for _, partition, _ in jobs.values()} == {"short"}
    for tool in ("SEMGSA", "SOURCESET"):
        attempts = [
            (task["status"], jobs[task["native_id"]][2], task["time"])
            for task in engine.read_tasks()
            if (task["tool"], task["tag"]) == (tool, "study.2")
        ]
        assert attempts == [("FAILED", "2048", "1h"), ("COMPLETED", "4096", "2h")]
