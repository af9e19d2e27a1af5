"""A bare page around the span editor, under the product's content security policy."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from entaudit import web
from entaudit.web.access import POLICY

PAGE = b"""<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="/static/icon.svg"><link rel="stylesheet" href="/static/base.css">
<link rel="stylesheet" href="/static/spans.css"><link rel="stylesheet" href="/static/markup.css">
<main class="page"><div class="card"><div id="editor"></div></div>
<input id="note" aria-label="Note"></main>"""

OPEN = """async ([options, passage]) => {
  const { spanEditor } = await import("/static/spans.js");
  Object.assign(window, { changes: [], picks: [], passed: [] });
  window.editor = spanEditor(document.getElementById("editor"), {
    ...options,
    onChange: (mentions, change) => changes.push(change),
    onSelect: (mention, index) => picks.push(index),
    actions: [{ key: "v", name: "Vouch", when: (mention) => mention,
                run: (mention, index) => editor.update(index, { state: "correct" }) }],
  });
  document.addEventListener("keydown", editor.handleKey);
  addEventListener("keydown", ({ key }) => key === "Shift" || passed.push(key));
  editor.show(passage);
}"""

# Finds text by JavaScript's own search, so it shares no arithmetic with the editor.
RECTANGLE = """(piece) => {
  const walker = document.createTreeWalker(document.querySelector("#editor .spans-sheet"), 4);
  while (walker.nextNode()) {
    const node = walker.currentNode, at = node.data.indexOf(piece), range = new Range();
    if (at < 0) continue;
    range.setStart(node, at);
    range.setEnd(node, at + piece.length);
    return range.getBoundingClientRect().toJSON();
  }
}"""


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.path != "/":
            return super().do_GET()
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Security-Policy", POLICY)
        self.end_headers()
        return self.wfile.write(PAGE)

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    handler = partial(Handler, directory=Path(web.__file__).parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def mention(text, *pieces, label="Disease", **fields):
    spans = [[text.index(piece), text.index(piece) + len(piece)] for piece in pieces]
    return {"spans": spans, "label": label, **fields}


class Pointer:
    """Points at the words of the span editor on `self.page`."""

    def point(self, piece, across=0.5):
        box = self.page.evaluate(RECTANGLE, piece)
        return box["x"] + across * box["width"], box["y"] + box["height"] / 2

    def drag(self, start, end, release=True):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=2)
        if release:
            self.page.mouse.up()


class Marker(Pointer):
    """A person at the span editor."""

    def __init__(self, page, url, text, mentions=(), before="", after="", **options):
        self.page, self.whole = page, text + after
        page.goto(url)
        passage = {"before": before, "text": text, "after": after, "mentions": list(mentions)}
        page.evaluate(OPEN, [{"labels": ["Disease", "Gene"], **options}, passage])

    def press(self, keys):
        for key in keys.split():
            self.page.keyboard.press(key)

    def find(self, letters):
        self.press("f")
        self.page.keyboard.insert_text(letters)

    def handle(self, edge):
        box = self.page.locator(f'.spans-handle[data-edge="{edge}"]').bounding_box()
        return box["x"] + 1, box["y"] - 4

    def tap(self, *pieces):
        for piece in pieces:
            self.page.touchscreen.tap(*self.point(piece))

    @property
    def mentions(self):
        return self.page.evaluate("editor.mentions()")

    @property
    def marked(self):
        """Python slices by code point."""
        return [
            ("…".join(self.whole[start:end] for start, end in m["spans"]), m["label"])
            for m in self.mentions
        ]

    @property
    def status(self):
        return self.page.locator("#editor [aria-live]").text_content()
