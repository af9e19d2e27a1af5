"""The main path of the review page in a second engine."""

import shutil
import sys
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys

from tests.helpers import audit_of
from tests.web.harness import Server, stored, wait_until


@pytest.fixture
def firefox():
    browser = shutil.which("firefox-esr") or shutil.which("firefox")
    # `make test` puts the driver in the virtual environment.
    installed = Path(sys.prefix, "gecko", "bin")
    driver = shutil.which("geckodriver") or shutil.which("geckodriver", path=installed)
    if not (browser and driver):
        pytest.skip("no Firefox or geckodriver on PATH")
    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    options.binary_location = browser
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as running:
        yield running


def test_an_audit_is_finished_by_keyboard_across_an_outage_and_a_reload(firefox, tmp_path):
    (concepts := tmp_path / "concepts.csv").write_text("id,name\nX:1,gout\n")
    rows = [{"id": i, "mention": f"m{i}", "text": f"𝛽 and m{i}", "concept": "C"} for i in range(8)]
    audit = audit_of(tmp_path, rows, concepts=concepts)

    def read(selector, field="innerText"):
        return firefox.execute_script(f"return document.querySelector('{selector}')?.{field}")

    def press(*keys):
        """Returns the link that was on show."""
        link_id = read("#link", "dataset.id")
        ActionChains(firefox, duration=0).send_keys(*keys).perform()
        return link_id

    def settle():
        wait_until(lambda: read("#desk", "ariaBusy") == "false")

    with Server(audit.folder) as server:
        firefox.get(server.link())
        wait_until(lambda: read("#name-dialog", "open"))
        press("Ana", Keys.ENTER)
        settle()
        assert read("#text mark") == read("#mention")
        meant = {press("n", "a note", Keys.ENTER, "3"): ("wrong", "a note", "X:1")}
        press("r", "gout", Keys.ENTER)
        wait_until(lambda: "X:1" in read("#saved"))
        settle()

        server.kill()
        second = press("1")
        wait_until(lambda: read("#link", "dataset.id") != second)
        press("u")
        meant[press("2")] = ("too_general", "", "")
        assert second in meant
        assert "Not saved yet" in read("#alert")
        firefox.get("about:blank")
        server.start()
        firefox.get(server.url)
        settle()
        while read("#link", "dataset.id"):
            meant[press("c")] = ("correct", "", "")
            settle()
        assert "Accuracy 0.750" in read("#rest")
        firefox.get(f"{server.url}/report")
        wait_until(lambda: "Link accuracy" in (read("h1") or ""))
    assert stored(audit) == meant
