"""Named, seeded runs whose raw results are cached on disk."""

import re
import sys
import time
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd


def create_rng(name):
    return np.random.default_rng(zlib.crc32(name.encode()))


@dataclass(frozen=True)
class CachedRunner:
    shared: Path
    directory: Path
    keep: bool  # whether to reuse cached results

    def __call__(self, name, function, *arguments):
        """Return the rows of `function(*arguments, rng)`, where `rng` is seeded from `name` alone."""
        path = self.directory / (re.sub(r"\W+", "-", name).lower() + ".parquet")
        if not (self.keep and path.exists()):
            start = time.process_time()
            rows = pd.DataFrame(function(*arguments, create_rng(name)))
            self.directory.mkdir(parents=True, exist_ok=True)
            rows.to_parquet(path.with_suffix(".part"))
            path.with_suffix(".part").replace(path)
            print(f"{name}: {time.process_time() - start:.0f} CPU s", file=sys.stderr)
        return pd.read_parquet(path)
