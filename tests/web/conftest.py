import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from entaudit.demo.audits import SOURCES, create_demo
from tests.helpers import read_csv
from tests.web.harness import Server, launch_chromium

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    # Not for the whole session: Playwright keeps an event loop running in this thread.
    with sync_playwright() as playwright:
        if (chromium := launch_chromium(playwright)) is None:
            pytest.skip("no Chromium on PATH")
        yield chromium
        chromium.close()


@pytest.fixture
def new_page(browser):
    """Each page is another person's browser. Script errors and blocked content fail the test."""
    contexts, faults = [], []

    def make(beside=None, **options):
        """`beside` another page, it is a second tab of that browser."""
        if beside is None:
            contexts.append(browser.new_context(**options))
        page = (beside.context if beside else contexts[-1]).new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda m: "Content Security" in m.text and faults.append(m.text))
        return page

    yield make
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def server(audit):
    with Server(audit.folder) as running:
        yield running


@pytest.fixture(scope="session")
def demo_folder(tmp_path_factory):
    with create_demo(tmp_path_factory.mktemp("demo") / "demo") as created:
        return created.folder


@pytest.fixture
def demo(demo_folder, tmp_path):
    with create_demo(shutil.copytree(demo_folder, tmp_path / "demo")) as copy:
        yield copy


@pytest.fixture(scope="session")
def demo_rows(demo_folder):
    return {row["id"]: row for row in read_csv(demo_folder / SOURCES / "links.csv")}
