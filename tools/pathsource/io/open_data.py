"""Cached downloads from public databases. PATHSOURCE_MIRROR replaces their hosts."""

import hashlib
import os
import re
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from functools import cache, partial
from textwrap import shorten
from typing import NamedTuple

from pathsource.core.errors import InputError, UsageError
from pathsource.core.messages import log
from pathsource.io.causes import IoCause
from pathsource.io.derived_cache import load_or_compute
from pathsource.io.downloads import DownloadError, Server

_TIMEOUT_SECONDS = 60.0
_FAST_RETRY_SECONDS = 3.0

type Parser[Content] = Callable[[bytes, str], Content]  # takes a response body and its label


class Download[Content](NamedTuple):
    """A validated download and its provenance."""

    load: Callable[[], Content]  # parses it, at most once
    label: str  # the public URL
    checksum: str  # SHA-256 of the response body
    date: str  # of the download, in ISO format


def fetch_file[Content](
    url: str,
    parse: Parser[Content],
    remedy: str,
    refresh: bool,
    cache_name: str = "",
    *,
    fail_fast: bool = False,
) -> Download[Content]:
    """Download `url`, or read it from the cache. `parse` rejects an invalid reply with InputError.

    `remedy` says what to do with a manual download. `cache_name` is the cache subdirectory, by default the
    host. `fail_fast` shortens the timeout and the retries, for a static file that the run can do without,
    and requires the reply to declare its length.
    """
    server, request = _resolve_url(url, refresh, cache_name)
    if fail_fast:
        server = replace(
            server,
            attempts=2,
            timeout=server.timeout / 6,
            retry_seconds=_FAST_RETRY_SECONDS,
            requires_length=True,
        )
    try:
        load, checksum = server.fetch_reply(request, partial(_validate_reply, parse, (server.name, url)))
    except DownloadError as error:
        raise _make_download_error(url, remedy, error) from error
    return _record_download(url, server, request, load, checksum)


def fetch_optional_file[Content](
    url: str, parse: Parser[Content], remedy: str, refresh: bool
) -> Download[Content] | None:
    """Download `url` as `fetch_file` does, but return None on HTTP 404."""
    try:
        return _fetch_if_exists(url, *_resolve_url(url, refresh), parse)
    except DownloadError as error:
        raise _make_download_error(url, remedy, error) from error


def fetch_best_effort[Content](
    url: str, parse: Parser[Content], consequence: str, refresh: bool
) -> Download[Content] | None:
    """Download `url` in one attempt with a short timeout; on any failure, warn and return None.

    `consequence` is the sentence of the warning that says how the run differs without the file.
    """
    server, request = _resolve_url(url, refresh)
    server = replace(server, attempts=1, timeout=server.timeout / 4)
    try:
        if download := _fetch_if_exists(url, server, request, parse):
            return download
        reason = f"HTTP 404 ({url})"
    except DownloadError as error:
        reason = str(error)
    log.warning("an optional download failed. %s Cause: %s.", consequence, reason)
    return None


def _resolve_url(url: str, refresh: bool, cache_name: str = "") -> tuple[Server, str]:
    """Split the https `url` into its server, or that server's mirror, and the request."""
    host, _, request = url.removeprefix("https://").partition("/")
    mirror = os.environ.get("PATHSOURCE_MIRROR", "").rstrip("/")
    if mirror and not re.fullmatch(r"https?://[!-~]+", mirror):
        raise UsageError(
            f"PATHSOURCE_MIRROR takes an http or https address, not {mirror!r}.",
            IoCause.INVALID_MIRROR,
            mirror=mirror,
        )
    base_url = f"{mirror}/{host}" if mirror else f"https://{host}"
    return Server(cache_name or host, base_url, _TIMEOUT_SECONDS, refresh), request


def _fetch_if_exists[Content](
    url: str, server: Server, request: str, parse: Parser[Content]
) -> Download[Content] | None:
    parsed = server.fetch_optional_reply(request, partial(_validate_reply, parse, (server.name, url)))
    return None if parsed is None else _record_download(url, server, request, *parsed)


def _validate_reply[Content](
    parse: Parser[Content], key: tuple[str, str], data: bytes, label: str
) -> tuple[Callable[[], Content], str]:
    """Return a loader of `data`, and its checksum. `data` is parsed now unless it was valid before."""
    checksum = hashlib.sha256(data).hexdigest()
    load = cache(partial(parse, data, label))
    load_or_compute(("valid reply", key, checksum), lambda _: load() is not None)
    return load, checksum


def _record_download[Content](
    url: str, server: Server, request: str, load: Callable[[], Content], checksum: str
) -> Download[Content]:
    """Log the download date of `url`, and return `load` with its provenance."""
    download_date = date.fromtimestamp(server.get_cache_file(request).stat().st_mtime).isoformat()
    if not url.endswith("/"):
        log.info(
            "using %s, fetched on %s; --refresh renews it.",
            url.rpartition("/")[2].removesuffix("?download=1"),
            download_date,
        )
    return Download(load, url, checksum, download_date)


def _make_download_error(url: str, remedy: str, error: DownloadError) -> InputError:
    reason = error.details["reason"]
    return InputError(
        f"a download failed ({shorten(reason, 70)}). Try later, or fetch the file by hand and {remedy}. "
        f"Address: {url} Details: {error}.",
        IoCause.DOWNLOAD_FAILED,
        url=url,
        reason=reason,
        remedy=remedy,
    )
