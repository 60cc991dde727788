"""Compilation of numba kernels, with a verified cache of their machine code.

numba's own cache is invalidated only when the defining file changes, although the machine code includes
callees and constants. It also loads corrupt files, which crashes the process, and raises on write errors.
"""

import hashlib
import inspect
import os
import pickle
import platform
import re
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from pathsource.core.cache import get_cache_directory
from pathsource.core.messages import log

_IMPORT_PATTERN = re.compile(r"^from (pathsource[\w.]*) import", re.MULTILINE)
_CACHE_ROOT = Path(numba.config.CACHE_DIR or get_cache_directory("kernels"))
_DIGEST_SIZE = hashlib.sha256().digest_size


def compile_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` lazily. The kernel releases the GIL and may reorder floating-point sums.

    It must not allocate arrays: numba's runtime is not initialised when a kernel is loaded from the cache.
    """
    kernel = numba.njit(
        function,
        nogil=True,
        forceinline=True,  # or a call would reach one copy when compiled and another when loaded
        error_model="numpy",
        fastmath={"reassoc", "contract", "nsz"},
        no_cfunc_wrapper=True,
        _nrt=False,
    )
    kernel._cache = _KernelCache(function)
    return kernel


class _KernelCache(NullCache):
    """One file per signature and CPU: a SHA-256 digest, followed by the pickled machine code.

    A file that is unreadable or fails its digest is a cache miss, and is overwritten after compilation.
    The directory `PATHSOURCE_KERNELS` holds precompiled kernels, and is only read.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._module = function.__module__
        self._name = function.__name__

    def load_overload(self, signature: Any, target_context: Any) -> CompileResult | None:
        file_name = self._build_file_name(signature, target_context.codegen())
        for directory in filter(None, [os.environ.get("PATHSOURCE_KERNELS"), _CACHE_ROOT]):
            file = Path(directory, file_name)
            try:
                content = file.read_bytes()
            except OSError:
                continue
            payload = content[_DIGEST_SIZE:]
            if content[:_DIGEST_SIZE] == hashlib.sha256(payload).digest():
                _trace_access("data loaded from", file)
                return CompileResult._rebuild(target_context, *pickle.loads(payload))
            log.debug("Discarded the corrupt kernel cache file %s.", file)
        return None

    def save_overload(self, signature: Any, result: CompileResult) -> None:
        file = _CACHE_ROOT / self._build_file_name(signature, result.codegen)
        temporary_file = file.with_suffix(f".{uuid.uuid4().hex}")
        payload = dumps(result._reduce())
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            temporary_file.write_bytes(hashlib.sha256(payload).digest() + payload)
            temporary_file.replace(file)
            _trace_access("data saved to", file)
        except OSError as error:
            log.debug("Could not write the kernel cache file %s: %s.", file, error.strerror)
        finally:
            with suppress(OSError):
                temporary_file.unlink()

    def _build_file_name(self, signature: Any, codegen: Any) -> str:
        """Return a file name with a checksum of everything that determines the machine code."""
        versions = (platform.python_version(), sys.abiflags, numba.__version__, llvmlite.__version__)
        sources = [_compute_source_checksum(module) for module in (self._module, __name__)]
        key = repr((self._module, sources, versions, codegen.magic_tuple(), signature))
        return f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:32]}.nbc"


def _trace_access(event: str, file: Path) -> None:
    """Report a cache access under NUMBA_DEBUG_CACHE, in the format of numba's own cache."""
    if numba.config.DEBUG_CACHE:
        sys.stdout.write(f"[cache] {event} {str(file)!r}\n")


@cache
def _compute_source_checksum(module: str) -> str:
    """Return a checksum of the source of `module` and of its transitive imports from this package."""
    source = inspect.getsource(sys.modules[module])
    import_checksums = map(_compute_source_checksum, _IMPORT_PATTERN.findall(source))
    return hashlib.sha256("".join([source, *import_checksums]).encode()).hexdigest()
