import os
import shutil
from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder

import pytest

import orebody

SHOP = [
    *[["tea", "milk"]] * 30,
    *[["tea", "milk", "green tea"]] * 6,
    *[["tea"]] * 4,
    *[["crème", "scone", "jam"]] * 12,
    *[["scone", "jam"]] * 8,
    *[["scone", "tea"]] * 5,
    *[["milk"]] * 14,
    *[["bread"]] * 21,
]
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
def shop():
    """100 baskets."""
    return SHOP


@pytest.fixture
def rules():
    return orebody.mine_rules(SHOP, min_count=5, min_confidence=0)


class Parser(HTMLParser):
    """Builds an element tree, and fails on a tag that is not closed in its turn."""

    def __init__(self):
        super().__init__()
        self.builder = TreeBuilder()

    def handle_starttag(self, tag, attributes):
        self.builder.start(tag, dict(attributes))
        if tag in ("meta", "link", "input"):
            self.builder.end(tag)

    def handle_endtag(self, tag):
        assert self.builder.end(tag).tag == tag

    def handle_data(self, text):
        self.builder.data(text)


class Page:
    """HTML as it is before any script runs."""

    def __init__(self, html):
        parser = Parser()
        parser.feed(html)
        self.html, self.root = html, parser.builder.close()

    def find(self, path):
        """The elements on a path, which may start with an #id."""
        name, slash, rest = path.partition("/")
        start = f"*[@id='{name[1:]}']" if name.startswith("#") else name
        return self.root.findall(f".//{start}{slash}{rest}")

    def texts(self, path):
        return [" ".join("".join(element.itertext()).split()) for element in self.find(path)]

    def text(self, path):
        [text] = self.texts(path)
        return text


@pytest.fixture
def parsed():
    return Page


@pytest.fixture
def page_of(tmp_path):
    """Writes a result's report, and parses it."""

    def write(result, **options):
        result.report(tmp_path / "report.html", **options)
        return Page((tmp_path / "report.html").read_text("utf-8"))

    return write


@pytest.fixture(scope="module")  # Playwright runs an event loop, which must not outlive its tests.
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Its sandbox refuses to run as root.
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program, args=QUIET, chromium_sandbox=not is_root
        )
        yield browser
        browser.close()


@pytest.fixture
def visit(chromium, tmp_path):
    """Opens a result's report. Any message, dialog or request for something else fails the test."""
    tabs, trouble = [], []

    def open_report(result, width=1280, **settings):
        path = tmp_path / f"report-{len(tabs)}.html"
        result.report(path)
        tab = chromium.new_page(viewport={"width": width, "height": 800}, **settings)
        tabs.append(tab)
        for event in ("console", "pageerror", "dialog", "popup", "websocket"):
            tab.on(event, lambda what: trouble.append(what))
        tab.on("request", lambda request: request.url == path.as_uri() or trouble.append(request))
        tab.goto(path.as_uri())
        return tab

    yield open_report
    for tab in tabs:
        tab.close()
    assert trouble == []
