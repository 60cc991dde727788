"""summary.pdf: the findings and the main figures of each contrast on A4, for viewers without HTML."""

import io
from collections.abc import Mapping, Sequence
from functools import cache
from html import escape
from operator import truediv
from pathlib import Path
from typing import Any

import matplotlib
from reportlab import rl_config
from reportlab.lib.enums import TA_RIGHT
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import Flowable, Image, KeepTogether, PageBreak, Paragraph, SimpleDocTemplate, Table

from pathsource._version import __version__
from pathsource.report import captions
from pathsource.report.contrast_description import ContrastDescription, describe_contrasts
from pathsource.report.figures.catalogue import FIGURES, SUMMARY_FIGURES
from pathsource.report.figures.palette import DOWN, GRID, MUTED, PRIMARY, TEXT, UP_TEXT
from pathsource.report.figures.plotting import FONT_SIZE, apply_style, truncate_text
from pathsource.report.findings.overview import build_sections, collect_cautions
from pathsource.report.findings.section import Finding, FindingsSection
from pathsource.summary.tables import ContrastSummary, Summary

_PAGE_SIZE = (595, 842)  # A4; all lengths are in points
_MARGIN = 38
_MAX_FIGURE_SIZE = (507, 660)
_FIGURE_DPI = 230
_CONTRAST_CAPTIONS = {
    "mechanism": captions.describe_mechanism,
    "regulators": captions.describe_regulator_bars,
    "leading_pathways": captions.describe_pathway_bars,
    "volcano": captions.describe_volcano,
}
_SUMMARY_CAPTIONS = dict.fromkeys(["pathway_comparison", "regulator_comparison"], captions.COMPARISON)
_REGULAR_FONT = "DejaVuSans"
_BOLD_FONT = "DejaVuSans-Bold"
_BODY_SIZE = 9.5
_SMALL_SIZE = 8
_DIRECTION_COLOURS = {"up": UP_TEXT, "down": DOWN}
_COLUMN_WIDTHS = (30, 392, 85)  # rank, name and evidence, fold change
_MAX_NAME_WIDTH = 380 * FONT_SIZE / _BODY_SIZE  # one line, as measured at the figures' font size
_TABLE_STYLE: list[Any] = [
    ("FONTNAME", (0, 0), (-1, -1), _REGULAR_FONT),
    ("VALIGN", (0, 0), (-1, -1), "TOP"),
    ("LINEABOVE", (0, 0), (-1, -1), 0.6, GRID),
    ("LEFTPADDING", (0, 0), (-1, -1), 0),
    ("TOPPADDING", (0, 0), (-1, -1), 1),
    ("BOTTOMPADDING", (0, 0), (-1, -1), 1),
]


@apply_style()
def render_summary_pdf(
    summary: Summary, contrast_images: Sequence[Mapping[str, bytes]], summary_images: Mapping[str, bytes]
) -> bytes:
    """Typeset every contrast of `summary`. The bytes contain no timestamp or random ID.

    `contrast_images`, one mapping per contrast, and `summary_images` hold PNG files by figure name.
    """
    rl_config.useA85 = 0  # binary streams: ASCII85 encoding is slow and enlarges the images
    _register_fonts()
    story: list[Flowable] = []
    for comparison, description, images in zip(
        summary.comparisons, describe_contrasts(summary.comparisons), contrast_images, strict=True
    ):
        story += [PageBreak()] * bool(story) + _build_text_page(comparison, description)
        story += [
            _build_figure(FIGURES[name].title, images[name], describe(comparison))
            for name, describe in _CONTRAST_CAPTIONS.items()
            if name in images
        ]
    story += [
        _build_figure(SUMMARY_FIGURES[name].title, summary_images[name], caption)
        for name, caption in _SUMMARY_CAPTIONS.items()
        if name in summary_images
    ]
    file = io.BytesIO()
    document = SimpleDocTemplate(
        file,
        pagesize=_PAGE_SIZE,
        title="Pathway analysis",
        creator=f"pathsource {__version__}",
        invariant=True,
        initialFontName=_REGULAR_FONT,
        leftMargin=_MARGIN,
        rightMargin=_MARGIN,
        topMargin=_MARGIN,
        bottomMargin=_MARGIN,
        author="",
        subject="",
    )
    document.build(story)
    return file.getvalue()


@cache
def _register_fonts() -> None:
    """Register matplotlib's DejaVu Sans, because the standard PDF fonts cover only Latin-1."""
    for name in (_REGULAR_FONT, _BOLD_FONT):
        registerFont(TTFont(name, Path(matplotlib.get_data_path(), "fonts", "ttf", f"{name}.ttf")))


def _build_paragraph(text: str, size: float = _BODY_SIZE, colour: str = TEXT, **attributes: Any) -> Paragraph:
    """Return `text`, with its markup escaped, as a paragraph with the ParagraphStyle `attributes`."""
    defaults: dict[str, Any] = {
        "fontName": _REGULAR_FONT,
        "fontSize": size,
        "leading": 1.35 * size,
        "textColor": colour,
    }
    return Paragraph(escape(text), ParagraphStyle("text", **defaults | attributes))


def _build_text_page(comparison: ContrastSummary, description: ContrastDescription) -> list[Flowable]:
    return [
        _build_paragraph("pathsource", colour=PRIMARY, fontName=_BOLD_FONT),
        _build_paragraph(description.heading, 15, fontName=_BOLD_FONT, spaceAfter=3),
        _build_paragraph(description.introduction),
        *(_build_paragraph(caution, _SMALL_SIZE, UP_TEXT) for caution in collect_cautions(comparison)),
        *(flowable for section in build_sections(comparison) for flowable in _build_section(section)),
        _build_paragraph(
            "The HTML report has every pathway and gene, the quality checks and the methods.",
            _SMALL_SIZE,
            spaceBefore=8,
        ),
    ]


def _build_section(section: FindingsSection) -> list[Flowable]:
    rows = [_build_finding_row(finding) for finding in section.findings]
    unlisted = _join_links(
        [f"{link.name} (rank {link.rank})" for link in section.unlisted], section.unlisted_count
    )
    return [
        _build_paragraph(section.question, 12, fontName=_BOLD_FONT, spaceBefore=10, keepWithNext=True),
        _build_paragraph(f"{section.headline} {section.explanation}", spaceBefore=2, spaceAfter=4),
        *([Table(rows, _COLUMN_WIDTHS, style=_TABLE_STYLE, splitInRow=True)] if rows else []),
        _build_paragraph(unlisted and f"{section.unlisted_label}: {unlisted}.", _SMALL_SIZE, spaceBefore=3),
        _build_paragraph(section.footnote, 7, MUTED, spaceBefore=3),
    ]


def _build_finding_row(finding: Finding) -> list[Flowable | list[Flowable]]:
    standing = finding.standing.capitalize() + (f" ({finding.test})" if finding.test else "")
    pathways = _join_links([link.name for link in finding.pathways], finding.pathway_count)
    details = [
        standing and f"{standing}.",
        finding.evidence,
        pathways and f"In {pathways}.",
        finding.means and f"{finding.means}.",
        f"{finding.similar_count} similar." if finding.similar_count else "",
    ]
    change_colour = _DIRECTION_COLOURS.get(finding.direction, TEXT)
    return [
        _build_paragraph(str(finding.rank), colour=MUTED, alignment=TA_RIGHT),
        [
            _build_paragraph(truncate_text(finding.name, _MAX_NAME_WIDTH)),
            _build_paragraph(" ".join(filter(None, details)), _SMALL_SIZE, MUTED),
        ],
        _build_paragraph(finding.change, _SMALL_SIZE, change_colour, alignment=TA_RIGHT),
    ]


def _join_links(names: list[str], total_count: int) -> str:
    return "; ".join(names) + (f" and {total_count - len(names):,} more" if total_count > len(names) else "")


def _build_figure(title: str, png: bytes, caption: str) -> Flowable:
    """Return the image `png` at `_FIGURE_DPI`, or at a higher resolution if it would not fit the page."""
    image = Image(io.BytesIO(png), mask=None, hAlign="LEFT")  # type: ignore[arg-type]
    pixel_counts = (image.imageWidth, image.imageHeight)
    scale = min(72 / _FIGURE_DPI, *map(truediv, _MAX_FIGURE_SIZE, pixel_counts, strict=True))
    image.drawWidth, image.drawHeight = (scale * count for count in pixel_counts)
    heading = _build_paragraph(title, 12, fontName=_BOLD_FONT, spaceBefore=12, spaceAfter=3)
    return KeepTogether([heading, image, _build_paragraph(caption, _SMALL_SIZE, MUTED)])
