"""Selection of a CPU family, rather than one CPU model, as numba's compilation target in the image.

numba uses a cached kernel only for the target that it was compiled for, which by default is the CPU model
of the machine that built the image. Python in the image imports this module when it starts.
"""

import os
from contextlib import suppress
from pathlib import Path

_V3_FLAGS = {"avx", "avx2", "bmi1", "bmi2", "f16c", "fma", "abm", "movbe", "xsave"}


def select_targets(cpuinfo: Path = Path("/proc/cpuinfo")) -> list[str]:
    """Return the CPU families that the flags in `cpuinfo` support, fastest first."""
    flags: set[str] = set()
    with suppress(OSError), cpuinfo.open() as lines:
        flags = set(next((line for line in lines if line.startswith("flags")), "").split())
    return ["x86-64-v3", "generic"] if flags >= _V3_FLAGS else ["generic"]


def configure_numba() -> None:
    """Set NUMBA_CPU_NAME to the fastest supported family, unless it is already set."""
    if "NUMBA_CPU_NAME" not in os.environ:
        os.environ.update(NUMBA_CPU_NAME=select_targets()[0], NUMBA_CPU_FEATURES="")
