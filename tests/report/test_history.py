"""Tests of URL fragments, browser history and contrast selection in Chromium."""

import pytest
from playwright.sync_api import expect

from pathsource.summary.combine import build_summary
from tests.report.browsing import locate_section, open_page, write_report
from tests.report.reading import render_page
from tests.summary.result_factories import GRAPHS, make_both_results

pytestmark = pytest.mark.integration

# The top-ranked pathway by contrast ID. The sixth contrast's details are compressed in the page.
TOP_PATHWAYS = {"c1": "p1", "c2": "p2", "c3": "p1", "c4": "p1", "c5": "p1", "c6 &=#%": "p3"}


@pytest.fixture
def report_url(tmp_path, get_url):
    results = [
        result
        for contrast, top_pathway in TOP_PATHWAYS.items()
        for result in make_both_results(
            contrast=contrast, p_values={"p1": 0.5, "p2": 0.6, "p3": 0.7, top_pathway: 1e-6}
        )
    ]
    return get_url(write_report(tmp_path, render_page(build_summary(results, GRAPHS))))


def assert_view(page, contrast, dialog=None, dialog_contrast=None):
    expect(page.locator("h1:visible")).to_contain_text(f"({contrast})")
    expect(page.locator("#contrast-select option:checked")).to_have_text(contrast)
    expect(locate_section(page, "pathways").locator("td a").first).to_have_text(
        f"Pathway {TOP_PATHWAYS[contrast]}"
    )
    if dialog:
        expect(page.locator("#dialog-title:visible")).to_have_text(dialog)
        expect(page.locator("#dialog-contrast")).to_contain_text(f"({dialog_contrast or contrast})")
    else:
        expect(page.locator("dialog")).to_be_hidden()


def test_back_and_forward_restore_every_view(browser, report_url):
    steps = [("c1",), ("c2",), ("c2", "Pathway p2 (p2)"), ("c2", "F (f)")]
    with open_page(browser, report_url) as page:
        actions = [
            lambda: None,
            lambda: page.locator("#contrast-select").select_option("c2"),
            lambda: page.locator(".pathway-findings:visible .name").first.click(),
            lambda: page.locator(".map a", has_text="F").click(),
        ]
        for action, step in zip(actions, steps, strict=True):
            action()
            assert_view(page, *step)
        for step in steps[-2::-1]:
            page.go_back()
            assert_view(page, *step)
        for step in steps[1:]:
            page.go_forward()
            assert_view(page, *step)


def test_view_is_restored_after_navigation_or_reload(browser, report_url):
    with open_page(browser, report_url) as page:
        page.locator("#contrast-select").select_option("c2")
        assert_view(page, "c2")
        page.goto("about:blank")
        page.go_back()
        assert_view(page, "c2")
        page.locator(".pathway-findings:visible .name").first.click()
        page.reload()
        assert_view(page, "c2", "Pathway p2 (p2)")


@pytest.mark.parametrize(
    ("fragment", "expected"),
    [
        ("contrast=c6+%26%3D%23%25&gene=h", ("c6 &=#%", "H (h)")),
        ("contrast=c1&pathway=gone", ("c1", "gone")),
        ("contrast=c2&section=methods", ("c2",)),
    ],
)
def test_url_fragment_selects_the_view(browser, report_url, fragment, expected):
    with open_page(browser, f"{report_url}#{fragment}") as page:
        assert_view(page, *expected)


def test_contrast_table_cell_links_to_its_contrast(browser, report_url):
    with open_page(browser, report_url) as page:
        page.get_by_role("link", name="Compare the 6 contrasts").click()
        row = locate_section(page, "contrasts").locator("tr", has_text="Pathway p3")
        expect(row).to_be_in_viewport()
        row.locator("td a").nth(2).click()
        assert_view(page, "c1", "Pathway p3 (p3)", "c2")
        page.go_back()
        expect(row).to_be_in_viewport()
        row.locator("td a").first.click()
        assert_view(page, "c1", "Pathway p3 (p3)", "c6 &=#%")


def test_dialog_preserves_the_scroll_position(browser, report_url):
    with open_page(browser, f"{report_url}#contrast=c1&section=genes") as page:
        locate_section(page, "genes").locator("td a").first.click()
        assert_view(page, "c1", "A (a)")
        scroll_position = page.evaluate("scrollY")
        for position in [(5, 5), (600, 400)]:
            page.mouse.move(*position)
            page.mouse.wheel(0, 3000)
        page.get_by_role("button", name="Close").click()
        page.wait_for_url("**#contrast=c1&section=genes")
        assert page.evaluate("scrollY") == scroll_position > 0


def test_back_from_a_dialog_restores_the_scroll_position_within_a_section(browser, report_url):
    with open_page(browser, report_url) as page:
        page.locator("nav:visible").get_by_role("link", name="Genes").click()
        page.wait_for_function("() => scrollY > 0")
        scroll_position = page.evaluate("() => { scrollBy(0, 200); return scrollY; }")
        locate_section(page, "genes").locator("td a").last.click()
        expect(page.locator("dialog")).to_be_visible()
        page.go_back()
        assert_view(page, "c1")
        assert page.evaluate("scrollY") == scroll_position


def test_section_link_scrolls_on_every_click(browser, report_url):
    with open_page(browser, report_url) as page:
        for _ in range(2):
            page.evaluate("scrollTo(0, 0)")
            page.locator("nav:visible").get_by_role("link", name="Methods").click()
            expect(locate_section(page, "methods")).to_be_in_viewport()


@pytest.mark.parametrize("is_loaded_with_dialog", [False, True])
def test_back_after_close_does_not_reopen_the_dialog(browser, report_url, is_loaded_with_dialog):
    with open_page(browser, f"{report_url}#contrast=c2{'&pathway=p2' * is_loaded_with_dialog}") as page:
        if not is_loaded_with_dialog:
            page.locator(".pathway-findings:visible .name").first.click()
        page.locator(".map a", has_text="F").click()
        assert_view(page, "c2", "F (f)")
        page.get_by_role("button", name="Close").click()
        page.wait_for_url("**#contrast=c2")
        assert_view(page, "c2")
        page.go_back()
        assert page.url == "about:blank"


def test_unknown_contrast_is_reported_and_opens_no_dialog(browser, report_url):
    with open_page(browser, f"{report_url}#contrast=<gone>&pathway=p1") as page:
        expect(page.get_by_role("alert").locator("q")).to_have_text("<gone>")
        assert_view(page, "c1")
        page.locator("#contrast-select").select_option("c2")
        expect(page.get_by_role("alert")).to_be_hidden()


def test_dialog_switches_contrast(browser, report_url):
    with open_page(browser, f"{report_url}#contrast=c1&pathway=p2") as page:
        rank = page.locator("dialog .value-list dd").first
        expect(rank).to_have_text("2")
        page.locator("#dialog-contrast-select").select_option("c2")
        assert_view(page, "c1", "Pathway p2 (p2)", "c2")
        expect(rank).to_have_text("1")
