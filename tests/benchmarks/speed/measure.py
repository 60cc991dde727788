"""Resource usage of whole processes that run in turns."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

# A child inherits its parent's peak memory, so a small process starts the command and reports on it.
_LAUNCHER_SCRIPT = """
import os, sys
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
open(sys.argv[1], "w").write(f"{usage.ru_utime + usage.ru_stime} {usage.ru_maxrss / 1024}")
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Usage(NamedTuple):
    cpu: float  # seconds, user and system
    wall: float
    megabytes: float  # the peak of the largest process
    stdout: str


def measure_in_turns(commands, repeats):
    """Return the minimum usage of each of `commands`, since contention only increases it."""
    rounds = [[measure_usage(command) for command in commands] for _ in range(repeats)]
    return [Usage(*map(min, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)]


def measure_usage(command):
    command = [str(part) for part in command]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    with tempfile.NamedTemporaryFile("r") as report:
        start = time.perf_counter()
        process = subprocess.run(
            [sys.executable, "-S", "-c", _LAUNCHER_SCRIPT, report.name, *command],
            env=os.environ | {"PATH": path, "PYTHONDONTWRITEBYTECODE": ""},
            capture_output=True,
            text=True,
        )
        wall = time.perf_counter() - start
        if process.returncode:
            raise RuntimeError(
                f"{' '.join(command)} failed:\n{process.stdout[-2000:]}{process.stderr[-2000:]}"
            )
        cpu, megabytes = map(float, report.read().split())
    return Usage(cpu, wall, megabytes, process.stdout)


def describe_processor():
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    info = dict(map(str.strip, line.split(":", 1)) for line in lines if ":" in line)
    return f"{os.process_cpu_count()} cores of {info.get('model name', 'a processor')}"
