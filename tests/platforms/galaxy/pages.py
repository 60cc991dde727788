"""Page objects for Galaxy's web interface in Chromium."""

import os
import re
import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.platforms.galaxy.server import USER

_TIMEOUT_MILLISECONDS = 120_000


@contextmanager
def open_authenticated_page(galaxy):
    expect.set_options(timeout=_TIMEOUT_MILLISECONDS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium")
        )
        context = browser.new_context(base_url=galaxy.url, viewport={"width": 1600, "height": 1400})
        context.set_default_timeout(_TIMEOUT_MILLISECONDS)
        # Galaxy resolves citations at doi.org.
        external_urls = re.compile(r"^https?://(?!127\.0\.0\.1:)|/citations")
        context.route(external_urls, lambda route: route.abort())
        page = context.new_page()
        page.goto("/login/start")
        page.fill("input[name=login]", USER["username"])
        page.fill("input[name=password]", USER["password"])
        page.click("button[name=login]")
        page.wait_for_selector("#current-history-panel")
        yield page
    expect.set_options(timeout=None)


def switch_history(page, history):
    page.request.get(f"/history/set_as_current?id={history.id}")


class Form:
    """A tool or workflow form whose fields are located by label."""

    def __init__(self, page, history, address):
        self.page = page
        self.history = history
        switch_history(page, history)
        page.goto(address)
        self.button = page.locator("#execute, #run-workflow").first
        self.button.wait_for()

    def locate_field(self, label):
        """Return the field with `label`, or the selector of the conditional section with that title."""
        text = re.compile(rf"^\s*{re.escape(label)}\s*$")
        fields = self.page.locator(".ui-form-element:visible")
        sections = self.page.locator(".ui-portlet-section")
        plain = fields.filter(has=self.page.locator(".ui-form-title-text", has_text=text)).last
        section = sections.filter(has=self.page.locator(".portlet-header", has_text=text)).last
        return plain.or_(section.locator(".ui-form-element").first)

    def fill_text(self, label, text):
        self.locate_field(label).locator("input").fill(text)

    def select_option(self, label, text):
        """Select the entry that contains `text` in the drop-down list `label`."""
        field = self.locate_field(label)
        field.locator(".multiselect__select").first.click()
        field.locator(".multiselect__option", has_text=text).first.click()
        self.page.locator("#center").click(position={"x": 2, "y": 2})
        expect(field.locator(".multiselect__tags").first).to_contain_text(text)

    def select_collection(self, label, name):
        self.locate_field(label).locator(
            "button[title*=ollection], button[data-title*=ollection]"
        ).first.click()
        self.select_option(label, name)

    def is_labelled_optional(self, label):
        return "optional" in self.locate_field(label).locator(".ui-form-title").first.inner_text()

    def select_only_dataset(self, label, name):
        """Select `name` in the multiple-dataset field `label`, and remove the one that Galaxy filled in."""
        if name not in self.get_selected_options(label):
            self.select_option(label, name)
        for icon in self.locate_field(label).locator(".multiselect__tag").filter(has_not_text=name).all():
            icon.locator(".multiselect__tag-icon").click()
        assert self.get_selected_options(label) == [name]

    def get_selected_options(self, label):
        return [
            text.partition(": ")[2].strip()
            for text in self.locate_field(label).locator(".multiselect__tag").all_inner_texts()
        ]

    def submit(self):
        expect(self.button).not_to_have_attribute("aria-disabled", "true")
        self.button.click()
        self.page.wait_for_url(re.compile("success|invocations"))


def read_dataset_info(page, name):
    """Expand the newest history dataset whose name contains `name`, and return its info text."""
    item = _wait_for_dataset(page, name)
    item.locator(".content-title").click()
    info = item.locator(".info")
    expect(info).not_to_have_text(re.compile(r"^\s*Loading"))
    return info.inner_text()


def display_dataset(page, name):
    """Click the display button of the dataset `name`, and return the frame that shows it."""
    _wait_for_dataset(page, name).locator(".display-btn").click()
    return page.frame_locator("#center iframe:visible")


def _wait_for_dataset(page, name):
    item = page.locator("#current-history-panel .content-item", has_text=name).first
    expect(item).to_have_attribute("data-state", re.compile("ok|error"))
    return item
