"""Helpers that render and parse the page without a browser."""

import base64
import json
import zlib

from lxml import html

from pathsource.report.html.maps import build_map_data
from pathsource.report.html.page import ContrastParts, render_report
from pathsource.report.html.page_data import build_contrast_data
from pathsource.report.html.script_data import compress_json


def render_page(summary):
    """Render the page of `summary` without its figures, which are slow to draw."""
    parts = [
        ContrastParts(compress_json(build_contrast_data(comparison)), {})
        for comparison in summary.comparisons
    ]
    return render_report(summary, parts, compress_json(build_map_data(summary)), {})


def parse_page(summary):
    return html.fromstring(render_page(summary))


def extract_text(page, xpath="//main"):
    return " ".join(" ".join(element.text_content() for element in page.xpath(xpath)).split())


def decompress_json(text):
    return json.loads(zlib.decompress(base64.b64decode(text)))
