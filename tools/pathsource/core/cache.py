"""The cache directory of downloads and compiled kernels."""

import atexit
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs


def get_cache_directory(name: str) -> Path:
    """Return the writable directory `name` in PATHSOURCE_CACHE or the user's cache, else a temporary one."""
    with suppress(OSError, RuntimeError):
        directory = (
            Path(os.environ.get("PATHSOURCE_CACHE") or platformdirs.user_cache_dir("pathsource")) / name
        )
        if (
            os.environ.get("PATHSOURCE_CACHE") or directory.is_absolute()
        ):  # without a home, `~` stays as it is
            directory.mkdir(parents=True, exist_ok=True)
            if os.access(directory, os.W_OK):
                return directory
    directory = Path(tempfile.mkdtemp(prefix=f"pathsource-{name}-"))
    atexit.register(shutil.rmtree, directory, ignore_errors=True)
    return directory
