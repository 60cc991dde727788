"""Helpers that open a report in headless Chromium, from a file or from a loopback server."""

import os
import shutil
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import sync_playwright

LAPTOP_WIDTH = 1280
PHONE_WIDTH = 390

# Returns the labels of the SVGs matching `selector` that overlap or exceed the SVG's bounds.
FIND_MISPLACED_LABELS_JS = """selector => [...document.querySelectorAll(selector)].flatMap(svg => {
  const frame = svg.getBoundingClientRect();
  const labels = [...svg.querySelectorAll("text")].map(text => [text, text.getBoundingClientRect()]);
  const overlaps = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
  return labels.filter(([text, box]) =>
    box.left < frame.left - 1 || box.right > frame.right + 1
    || box.top < frame.top - 1 || box.bottom > frame.bottom + 1
    || labels.some(([other, otherBox]) => other !== text && overlaps(box, otherBox))
  ).map(([text]) => text.textContent);
})"""


class _SilentRequestHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def launch_chromium():
    """Launch the system's Chromium or, without one, that of `playwright install chromium`."""
    executable = os.environ.get("CHROMIUM") or shutil.which("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@contextmanager
def serve_file(file):
    """Serve the directory of `file` on loopback, and yield the file's URL."""
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(_SilentRequestHandler, directory=file.parent)
    ) as server:
        thread = threading.Thread(target=server.serve_forever)
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/{file.name}"
        finally:
            server.shutdown()
            thread.join()


@contextmanager
def open_page(browser, url, width=LAPTOP_WIDTH, **settings):
    """Yield the page at `url`, and assert that it logs nothing, throws nothing and requests no other URL."""
    with browser.new_context(viewport={"width": width, "height": 800}, **settings) as context:
        page = context.new_page()
        events = set()
        page.on("console", lambda message: events.add(message.text))
        page.on("pageerror", lambda error: events.add(str(error)))
        page.on("request", lambda request: events.add(request.url.partition("#")[0]))
        page.goto(url)
        if settings.get("java_script_enabled", True):
            page.wait_for_selector("article:not([hidden]) input[type=search]")
        yield page
    assert events == {url.partition("#")[0]}


def write_report(directory, text):
    (directory / "report.html").write_text(text, "utf-8")
    return directory / "report.html"


def locate_section(page, name):
    return page.locator(f"[data-section={name}]:visible")


def download_file(page, control):
    page.wait_for_timeout(125)  # Chromium drops a page's downloads past ten in one second
    with page.expect_download() as download:
        control.click()
    return download.value.path().read_bytes()


def assert_no_overlap_or_overflow(page):
    assert page.evaluate(FIND_MISPLACED_LABELS_JS, "article:not([hidden]) svg, dialog[open] svg") == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
