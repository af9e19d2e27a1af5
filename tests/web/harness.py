"""A server in a process of its own, and a person at the review page."""

import multiprocessing
import os
import shutil
import socket
import sys
import time
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import Error, expect

from entaudit.cli.app import main
from entaudit.web.access import invite_link

KEYS = {"correct": "1", "too_general": "2", "wrong": "3", "unsure": "4"}

LAPTOP = {"viewport": {"width": 1366, "height": 650}}
TABLET = {"viewport": {"width": 1024, "height": 768}, "has_touch": True}
UPRIGHT_TABLET = {"viewport": {"width": 768, "height": 1024}, "has_touch": True}

APART = 'if (location.protocol === "http:") try { localStorage.repeats = "apart"; } catch {}'

# Forked from a process that has the modules loaded, a server starts in a blink.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["entaudit.web.server", __name__])


def run_command(arguments, log, user=None, environment=()):
    os.environ.update(environment)
    with log.open("a") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    if user:
        os.setuid(user)
    sys.argv = ["entaudit", *map(str, arguments)]
    main()


class Server:
    def __init__(self, folder, *options, environment=(), command=("serve",)):
        self.folder, self._environment = folder, environment
        self.port, self.log = free_port(), folder.with_name("server.log")
        self.url = f"http://127.0.0.1:{self.port}"
        self._arguments = [*command, folder, "--port", self.port, *options]
        self.start()

    def start(self):
        arguments = (self._arguments, self.log, None, self._environment)
        self.process = PROCESSES.Process(target=run_command, args=arguments)
        self.process.start()
        wait_until(self._is_listening)

    @property
    def token(self):
        return (self.folder / "token").read_text()

    def link(self, path="/"):
        """A link that signs in on loopback, as the one that is printed does."""
        return invite_link(self.url, self.token, path)

    def visit(self, page, path="/"):
        bare = path.partition("?")[0]
        page.goto(self.link(bare))
        page.wait_for_url(self.url + bare)
        if path != bare:
            page.goto(self.url + path)

    def client(self, name):
        headers = {"X-Annotator": name, "Authorization": f"Bearer {self.token}"}
        return httpx.Client(base_url=self.url, headers=headers, timeout=60)

    def kill(self):
        """With SIGKILL."""
        self.process.kill()
        self.process.join()

    def _is_listening(self):
        assert self.process.is_alive(), self.log.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()


def launch_chromium(playwright):
    """The one on PATH, or else Playwright's own. None if there is neither."""
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), playwright.chromium.executable_path)
    return playwright.chromium.launch(executable_path=path) if Path(path).exists() else None


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)


def stored(audit, decision=False):
    """Each link's current verdict, note and replacement, read from the database itself."""
    rows = audit._records.store.execute(
        "SELECT link_id, verdict, note, replacement FROM verdicts JOIN links USING (position) "
        "WHERE decision = ? ORDER BY time, verdicts.id",
        decision,
    )
    latest = {link_id: tuple(said) for link_id, *said in rows}
    return {link_id: said for link_id, said in latest.items() if any(said)}


def reload_in_vain(page):
    """With the server down, the browser shows its own error page."""
    with page.expect_event("load"), pytest.raises(Error, match="net::ERR"):
        page.reload()
    page.goto("about:blank")  # Or it would try again by itself.


def next_frame(page):
    """Wait until the page has been laid out and painted as it now is."""
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")


def swipe(page, start, end, steps=6):
    """Draw a finger from one point to another. Playwright itself can only tap."""
    session = page.context.new_cdp_session(page)
    for step in range(steps + 1):
        x, y = (a + (b - a) * step / steps for a, b in zip(start, end, strict=True))
        kind = "touchMove" if step else "touchStart"
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    # The finger comes to rest, or Chromium would take the next tap as the one that stops a fling.
    page.wait_for_timeout(150)
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    session.detach()


class Reviewer:
    """Uses the keyboard alone."""

    def __init__(self, page, url, name="Ana", settle=True, together=False):
        """Unless `together`, the person has turned repeats off, and so a key judges one link."""
        self.page = page
        if not together:
            page.add_init_script(APART)
        page.goto(url)
        if name:
            expect(page.locator("#name")).to_be_focused()
            page.keyboard.type(name)
            page.keyboard.press("Enter")
        if settle:
            self.settle()

    def settle(self):
        self.page.wait_for_selector('#desk[aria-busy="false"]', state="attached")

    def press(self, key):
        self.page.keyboard.press(key)
        self.settle()

    def judge(self, verdict):
        self.press(KEYS[verdict])

    def write(self, note, key="n"):
        """Leaves the cursor in the field."""
        self.page.keyboard.press(key)
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.insert_text(note)

    @property
    def link_id(self):
        return self.page.locator("#link").get_attribute("data-id")

    @property
    def ticked(self):
        """The links that a key would judge now."""
        lines = self.page.locator("#lines li:visible:has(:checked)")
        return lines.evaluate_all("(rows) => rows.map((row) => row.dataset.id)") or [self.link_id]

    def text(self, selector):
        return self.page.locator(selector).inner_text()
