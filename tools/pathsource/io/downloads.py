"""HTTP downloads with rate limiting, retries, validation and caching."""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from pathlib import Path
from time import monotonic, sleep, time
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import urllib3
from filelock import FileLock
from urllib3.exceptions import HTTPError

from pathsource._version import __version__
from pathsource.core.cache import get_cache_directory
from pathsource.core.errors import InputError
from pathsource.core.messages import log
from pathsource.io.causes import IoCause
from pathsource.io.output import write_file

ATTEMPTS = 4
NOT_FOUND_TTL_SECONDS = 24 * 3600
MAX_REPLY_BYTES = 512 << 20
_REDIRECTS_ONLY = urllib3.Retry(5, connect=False, read=False, other=0, respect_retry_after_header=False)
_MAX_TIMEOUTS_PER_REPLY = 10  # the deadline of a whole reply, in multiples of `Server.timeout`


class DownloadError(InputError):
    """A request failed in all attempts. The message gives the reason, then the URL."""


class NotFoundError(DownloadError):
    """The server answered with HTTP 404."""


class EmptyReplyError(DownloadError):
    """The response body is empty."""


@dataclass(frozen=True)
class Server:
    """An HTTP server and its cache. A lock serialises jobs that share the cache, to enforce `interval`."""

    name: str  # of its cache subdirectory
    url: str
    timeout: float
    refresh: bool
    interval: float = 0.0  # seconds before each request
    backoff: float = 0.5  # seconds; the delays between attempts are 0, 2 and 4 times this
    attempts: int = ATTEMPTS
    retry_seconds: float = inf  # no attempt starts later than this after the first
    requires_length: bool = False  # rejects a reply whose truncation HTTP would not reveal

    @cached_property
    def cache_directory(self) -> Path:
        """The cache directory of this server."""
        url_hash = hashlib.sha256(self.url.encode()).hexdigest()[:16]
        directory = get_cache_directory(self.name) / url_hash
        directory.mkdir(exist_ok=True)
        return directory

    def get_cache_file(self, request: str) -> Path:
        """Return the cache file of `request`."""
        return self.cache_directory / re.sub("[/?]", "_", request)

    def fetch_reply[Parsed](self, request: str, parse: Callable[[bytes, str], Parsed]) -> Parsed:
        """Return the parsed reply to `request`. If `parse` raises InputError, the reply is not cached."""
        file = self.get_cache_file(request)
        with FileLock(self.cache_directory / ".lock"):
            with suppress(InputError, FileNotFoundError):  # a corrupt file is downloaded again
                if not self.refresh and (data := file.read_bytes()):
                    return parse(data, str(file))
            data, parsed = self._download_with_retries(f"{self.url}/{request}", parse)
            write_file(file, data, lambda _: True)
            return parsed

    def fetch_optional_reply[Parsed](
        self, request: str, parse: Callable[[bytes, str], Parsed]
    ) -> Parsed | None:
        """Return the parsed reply as `fetch_reply` does, or None on HTTP 404.

        A 404 is cached for NOT_FOUND_TTL_SECONDS, and then revalidated in one attempt.
        """
        marker = self.get_cache_file(f"{request}.404")
        if self.refresh or not marker.exists():
            marker.unlink(missing_ok=True)
            with suppress(NotFoundError):
                return self.fetch_reply(request, parse)
        elif time() - marker.stat().st_mtime < NOT_FOUND_TTL_SECONDS:
            return None
        else:
            with suppress(DownloadError):  # a run from the cache must still work offline
                parsed = replace(self, refresh=True, attempts=1).fetch_reply(request, parse)
                marker.unlink(missing_ok=True)
                return parsed
        marker.touch()
        return None

    def _download_with_retries[Parsed](
        self, url: str, parse: Callable[[bytes, str], Parsed]
    ) -> tuple[bytes, Parsed]:
        max_delay = int(min(60, self.retry_seconds))
        retry = urllib3.Retry(self.attempts - 1, backoff_factor=self.backoff, retry_after_max=max_delay)
        retry_deadline = monotonic() + self.retry_seconds
        while True:
            sleep(self.interval)
            reply = None
            try:
                with self._create_pool(url) as pool, pool.request("GET", url, preload_content=False) as reply:
                    data = self._read_body(reply)
                return data, parse(data, "its reply")
            except (InputError, HTTPError) as error:
                reason = str(error).partition(". ")[0]  # omit the remedy, which applies to local files
                reason = re.sub(r"^HTTPS?Connection\w*\(.*?\): ", "", reason)
                error_type = type(error) if isinstance(error, DownloadError) else DownloadError
                attempt_count = len(retry.history) + 1
                if (
                    (reply and reply.status in (400, 404))
                    or attempt_count == self.attempts
                    or monotonic() > retry_deadline
                ):
                    attempts = "" if attempt_count == 1 else f", in {attempt_count} attempts"
                    raise error_type(
                        f"{reason}{attempts} ({url})", IoCause.DOWNLOAD_FAILED, url=url, reason=reason
                    ) from error
                retry = retry.increment("GET", url)
            log.info("%s: %s. Trying again.", url, reason)
            retry.sleep(reply)

    def _read_body(self, reply: urllib3.BaseHTTPResponse) -> bytes:
        if reply.status != 200:
            reason = "a bad or retired request" if reply.status == 400 else reply.reason
            raise (NotFoundError if reply.status == 404 else DownloadError)(f"HTTP {reply.status}, {reason}")
        if self.requires_length and reply.length_remaining is None and not reply.chunked:
            raise DownloadError("the reply declares no length, so it may be truncated")
        data = bytearray()
        deadline = monotonic() + _MAX_TIMEOUTS_PER_REPLY * self.timeout
        while chunk := reply.read1(1 << 16):
            data += chunk
            if len(data) > MAX_REPLY_BYTES or monotonic() > deadline:
                raise DownloadError(
                    f"the reply passes the limit of {MAX_REPLY_BYTES >> 20} MB or "
                    f"{_MAX_TIMEOUTS_PER_REPLY * self.timeout:g} seconds"
                )
        if not data.strip():
            raise EmptyReplyError("the reply is empty")
        return bytes(data)

    def _create_pool(self, url: str) -> urllib3.PoolManager:
        """Create a connection pool for `url`, using the environment's proxy settings."""
        scheme, host, *_ = urlsplit(url)
        headers = {"User-Agent": f"pathsource/{__version__}"}
        options: dict[str, Any] = {"headers": headers, "timeout": self.timeout, "retries": _REDIRECTS_ONLY}
        if not (proxy := getproxies().get(scheme)) or proxy_bypass(host):
            return urllib3.PoolManager(**options)
        proxy_url = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
        proxy_headers = urllib3.make_headers(proxy_basic_auth=proxy_url.auth and unquote(proxy_url.auth))
        return urllib3.ProxyManager(proxy_url.url, proxy_headers=proxy_headers, **options)
