"""A person acts at random by keys, mouse and touch. What is stored must be what was on the screen.

A witness in the page records the screen at each key and press, from the document and its geometry
alone. It finds what is painted by hit testing, which the product does not use.
"""

import random
from collections import Counter, defaultdict

import pytest

import entaudit
from entaudit.sampling.settings import Settings
from tests.helpers import audit_of, slow_after
from tests.passages import write_jsonl
from tests.web.harness import (
    KEYS,
    LAPTOP,
    TABLET,
    UPRIGHT_TABLET,
    Reviewer,
    Server,
    next_frame,
    stored,
    swipe,
)
from tests.web.test_passage_page import LABELS, Reader
from tests.web.test_rules_page import repeated

SIZES = [LAPTOP, TABLET, UPRIGHT_TABLET]
SEEDS = slow_after(2, range(9))
STEPS = 70
REFUSED = "no verdict was given"

# Whether a rectangle's top and bottom are painted, inside a box and with nothing over them.
IS_PAINTED = """({ left, right, top, bottom }, box) => [top + 2, bottom - 2].every(
  (y) => box.contains(document.elementFromPoint((left + right) / 2, y))
)"""

LINK_WITNESS = f"""{{
  const isPainted = {IS_PAINTED};
  const shows = (element, box) => isPainted(element.getBoundingClientRect(), box);
  window.look = () => {{
    const rows = [...document.querySelectorAll("#lines li")].filter((row) => shows(row, row));
    const text = document.querySelector("#text"), mark = text.querySelector("mark");
    const ticked = rows.filter((row) => row.querySelector("input").checked);
    const alone = mark && shows(mark, text) ? [document.querySelector("#link").dataset.id] : [];
    const ids = (some) => some.map((row) => row.dataset.id);
    return {{
      lines: rows.length ? ids(rows) : alone,
      ticked: rows.length ? ids(ticked) : alone,
      page: document.body.innerText,
    }};
  }};
  for (const name of ["keydown", "pointerdown"]) {{
    addEventListener(name, () => (window.screenAtKey = look()), true);
  }}
}}"""

PASSAGE_WITNESS = f"""{{
  const isPainted = {IS_PAINTED};
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const id = () => document.querySelector("#link")?.dataset.id;
  const words = () => all("#editor .spans-passage").flatMap((passage) => {{
    const walker = document.createTreeWalker(passage, 4), range = new Range(), found = [];
    while (walker.nextNode()) {{
      for (const {{ 0: word, index }} of walker.currentNode.data.matchAll(/\\w{{2,}}/g)) {{
        range.setStart(walker.currentNode, index);
        range.setEnd(walker.currentNode, index + word.length);
        found.push({{ word, rect: range.getBoundingClientRect() }});
      }}
    }}
    return found;
  }});
  window.painted = () => {{
    const box = document.querySelector("#editor .spans-box");
    return words().filter(({{ rect }}) => isPainted(rect, box));
  }};
  const seen = {{}};
  const watch = () => {{
    if (!id()) return;
    const concepts = all("#mentions li b").filter((b) => isPainted(b.getBoundingClientRect(), b));
    const names = [...painted().map(({{ word }}) => word), ...concepts.map((b) => b.textContent)];
    seen[id()] = [...new Set([...(seen[id()] ?? []), ...names])];
  }};
  // Each mark is the words that its underlines lie on, and the text of its tag.
  const marks = () => Object.values(Object.groupBy(all("#editor .spans-mark"),
    (mark) => mark.dataset.index)).map((lines) => {{
    const covers = ({{ rect }}) => lines.some((line) => {{
      const {{ left, right, top, bottom }} = line.getBoundingClientRect();
      const y = (rect.top + rect.bottom) / 2;
      return left < rect.right - 2 && rect.left + 2 < right && top < y && y < bottom;
    }});
    const tag = lines[0].querySelector(".spans-tag").textContent;
    return {{ words: words().filter(covers).map(({{ word }}) => word), tag }};
  }});
  window.look = () => ({{
    id: id(), marks: marks(), words: words().map(({{ word }}) => word), seen: seen[id()] ?? [],
  }});
  for (const name of ["keydown", "pointerdown"]) {{
    addEventListener(name, () => (watch(), (window.screenAtKey = look())), true);
  }}
  for (const name of ["scroll", "wheel"]) addEventListener(name, watch, true);
  const frame = requestAnimationFrame;
  window.requestAnimationFrame = (task) => frame((time) => (watch(), task(time)));
}}"""


class Person:
    """Does things by a key, a click or a tap, and learns what the screen was at that moment."""

    def __init__(self, user, audit, rng, size):
        self.user, self.page, self.audit, self.rng = user, user.page, audit, rng
        self.has_touch = size.get("has_touch", False)
        self.done = Counter()

    def act(self, weights):
        for step in self.rng.choices(list(weights), list(weights.values()), k=STEPS):
            getattr(self, step)()
            self.user.settle()
            next_frame(self.page)

    def touch(self, x, y):
        if self.has_touch:
            self.page.wait_for_timeout(350)  # Or the browser takes two taps for a double click.
            self.page.touchscreen.tap(x, y)
        else:
            self.page.mouse.click(x, y)

    def hit(self, target):
        box = target.bounding_box()
        self.touch(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def press(self, key, button=None):
        """Press a key, or now and then its button. Returns the screen at that moment."""
        if button and self.rng.random() < 0.4 and self.page.locator(button).is_visible():
            self.hit(self.page.locator(button))
        else:
            self.page.keyboard.press(key)
        self.user.settle()
        next_frame(self.page)
        return self.page.evaluate("screenAtKey")

    def look(self):
        return self.page.evaluate("look()")

    def theme(self):
        self.hit(self.page.locator("#theme"))

    def turn(self):
        """Turn the tablet, or resize the laptop's window."""
        width, height = self.page.viewport_size.values()
        size = (height, width) if self.has_touch else (width, self.rng.choice([560, 650, 760]))
        self.page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
        next_frame(self.page)


class LinkJudge(Person):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.meant, self.history, self.unread = {}, [], []

    def check(self):
        assert {link: said[0] for link, said in stored(self.audit).items()} == self.meant

    def judge(self):
        verdict = self.rng.choice(list(KEYS))
        screen = self.press(KEYS[verdict], f'#verdicts [data-verdict="{verdict}"]')
        if REFUSED not in self.page.text_content("#alert"):
            assert all(ruling in screen["page"] for ruling in self.unread)
            self.history.append((screen, self.meant))
            self.meant = self.meant | dict.fromkeys(screen["ticked"], verdict)
            self.done["several" if len(screen["ticked"]) > 1 else "one"] += 1
        self.check()

    def undo(self):
        self.press("u", "#undo")
        if self.history:
            judged, self.meant = self.history.pop()
            now = self.look()
            # A smaller window may have no room for the last lines, but no line may be added.
            assert now["lines"] == judged["lines"][: len(now["lines"])]
            assert now["ticked"] == [link for link in judged["ticked"] if link in now["lines"]]
            self.done["undo"] += 1
        self.check()

    def second_thoughts(self):
        self.rng.choice([self.untick, self.whole_text])()
        for step in (self.judge, self.undo, self.judge):
            step()

    def untick(self):
        before, lines = self.look(), self.page.locator("#lines li:visible")
        if not lines.count():
            return
        if self.rng.random() < 0.5:
            line = lines.nth(self.rng.randrange(lines.count()))
            link = line.get_attribute("data-id")
            self.hit(line.locator("label"))
        else:
            self.press(self.rng.choice(["ArrowUp", "ArrowDown"]))
            link = self.page.get_attribute('#lines [aria-current="true"]', "data-id")
            self.press("Space")
        next_frame(self.page)
        assert set(self.look()["ticked"]) == set(before["ticked"]) ^ {link}
        self.done["untick"] += 1

    def whole_text(self):
        self.press("t", "#whole")

    def move(self):
        self.press(self.rng.choice(["ArrowLeft", "ArrowRight", "End"]))

    def ruling(self):
        """The lead adds one while the person is in another window."""
        self.press("k")
        self.unread = [f"Rule {self.rng.random():.6f}"]
        self.audit.rulings.add(self.unread[0], "Lee")
        self.page.evaluate("dispatchEvent(new FocusEvent('focus'))")
        self.page.wait_for_timeout(500)
        self.page.get_by_text(self.unread[0]).wait_for(state="attached")


@pytest.mark.parametrize("seed", SEEDS)
def test_each_verdict_goes_to_the_links_that_were_ticked_and_in_sight(new_page, tmp_path, seed):
    size = SIZES[seed % len(SIZES)]
    rng, page = random.Random(seed), new_page(**size)
    rows = [
        row | {"id": f"{form}-{number}", "text": row["text"] + " And so on." * 150}
        for form in range(200)
        for number, row in enumerate(repeated(rng.choice([1, 3, 12, 12]), f"form {form}"))
    ]
    audit = audit_of(tmp_path, rows, settings=Settings("twcs", per_cluster=12))
    page.add_init_script(LINK_WITNESS)
    with Server(audit.folder) as server:
        person = LinkJudge(Reviewer(page, server.link(), together=True), audit, rng, size)
        weights = {"judge": 6, "second_thoughts": 2, "undo": 3, "untick": 4, "whole_text": 2}
        person.act(weights | {"move": 2, "theme": 2, "turn": 2, "ruling": 1})
        person.check()
    assert set(person.done) == {"one", "several", "undo", "untick"}


SIGNS = {"✗": "wrong", "↑": "too_general", "?": "unsure"}


def as_marked(screen):
    """What the marks on a screen say: each standing mention's words, label and verdict."""
    marked = []
    for mark in screen["marks"]:
        signs = mark["tag"].split()
        if "⊘" not in signs:
            (label,) = set(signs) & set(LABELS)
            verdict = next((SIGNS[sign] for sign in signs if sign in SIGNS), "correct")
            marked.append((mark["words"], label, verdict))
    return sorted(marked)


class PassageReader(Person):
    def __init__(self, documents, *arguments):
        super().__init__(*arguments)
        self.documents, self.meant, self.history = documents, {}, []

    def as_stored(self):
        """The same from the store, with the words that each span's offsets touch."""
        versions = defaultdict(list)
        for passage, entry in self.audit.verdicts():
            versions[passage.passage_id] = sorted(
                (self._touched(passage, m.spans), m.label, m.verdict) for m in entry.mentions
            )
        return versions

    def _touched(self, passage, spans):
        ((start, end),) = spans
        places = self.documents[passage.doc_id]["places"]
        return [word for word, at in places.items() if at < end and start < at + len(word)]

    def finish(self):
        screen = self.press("Enter", "#finish")
        if self.user.link_id != screen["id"]:
            assert set(screen["words"]) <= set(screen["seen"])
            (entry,) = (e for p, e in self.audit.verdicts() if p.passage_id == screen["id"])
            accepted = {m.concept for m in entry.mentions if m.given is not None}
            assert accepted <= set(screen["seen"])
            self.history.append((screen, self.meant))
            self.meant = self.meant | {screen["id"]: as_marked(screen)}
            self.done["finish"] += 1
        elif "out of sight" in self.page.text_content("#alert"):
            self.done["shown the rest"] += 1
        assert self.as_stored() == self.meant

    def read_and_finish(self):
        finished = self.done["finish"]
        self.press("Escape")
        for _ in range(30):
            if self.done["finish"] == finished:
                self.finish()
        assert self.done["finish"] > finished

    def undo(self):
        self.press("u", "#undo")
        if self.as_stored() != self.meant or self._is_back_at_last_finished():
            judged, self.meant = self.history.pop()
            now = self.look()
            assert (now["id"], as_marked(now)) == (judged["id"], as_marked(judged))
            self.done["undo"] += 1
        assert self.as_stored() == self.meant

    def _is_back_at_last_finished(self):
        """Undoing a finish that changed nothing shows only in the move that it makes."""
        return self.user.link_id != self.page.evaluate("screenAtKey.id")

    def second_thoughts(self):
        for step in (self.sweep, self.read_and_finish, self.undo):
            step()

    def _some_word(self):
        """The middle of a word that is in sight, and of one a little further along its line."""
        words = self.page.evaluate("painted().map(({ rect }) => rect.toJSON())")
        if not words:
            return None
        at = self.rng.randrange(len(words))
        on_line = [rect for rect in words[at : at + 3] if abs(rect["y"] - words[at]["y"]) < 5]
        ends = on_line[0], on_line[-1]
        return [(rect["x"] + rect["width"] / 2, rect["y"] + rect["height"] / 2) for rect in ends]

    def sweep(self):
        """Drag over words and answer the editor. No mention may be added over another."""
        self.press("Escape")
        if not (ends := self._some_word()):
            return
        before = as_marked(self.look())
        if self.has_touch:
            swipe(self.page, *ends)
        else:
            self.user.drag(*ends)
        if self.page.get_by_role("button", name="Replace").count():
            self.press("Enter")
        elif self.page.get_by_role("button", name="Cancel").count():
            self.press("1")
            self.press("Escape")
        after = as_marked(self.look())
        if len(after) > len(before):
            (new,) = (mention for mention in after if mention not in before)
            assert all(set(new[0]).isdisjoint(words) for words, _, _ in before)
        self.done["sweep"] += after != before

    def point(self):
        if ends := self._some_word():
            self.touch(*ends[0])

    def judge(self):
        self.press("ArrowDown")
        self.press(self.rng.choice(["1", "2", "3", "4", "x"]))

    def scroll(self):
        if self.rng.random() < 0.5:
            assert self.press(self.rng.choice(["PageDown", "PageUp"]))["id"] == self.user.link_id
        else:
            jump = "(box, share) => box.scrollTo(0, share * box.scrollHeight)"
            self.page.locator("#editor .spans-box").evaluate(jump, self.rng.random())

    def move(self):
        self.press(self.rng.choice("[[]b"))


def random_document(number, rng):
    """Its words all differ, some are in italics, and some are linked."""
    text, places, spans = "😀", {}, []
    for at in range(rng.choice([8, 25, 130])):
        word, is_italic = f"w{number}x{at}", rng.random() < 0.1
        text += " <i>" if is_italic else " "
        places[word] = len(text)
        text += f"{word}</i>" if is_italic else word
        if rng.random() < 0.15:
            span = {"start": places[word], "end": places[word] + len(word)}
            spans.append(span | {"label": rng.choice(LABELS), "concept": f"C:{at}"})
    return {"id": f"d{number}", "text": text, "spans": spans, "places": places}


@pytest.mark.parametrize("seed", SEEDS)
def test_each_passage_is_stored_as_it_was_marked_and_only_once_all_of_it_was_seen(
    new_page, tmp_path, seed
):
    size = SIZES[seed % len(SIZES)]
    rng, page = random.Random(seed), new_page(**size)
    documents = {f"d{number}": random_document(number, rng) for number in range(60)}
    records = [{name: d[name] for name in ("id", "text", "spans")} for d in documents.values()]
    corpus, reading = write_jsonl(tmp_path / "c.jsonl", records), entaudit.Reading("document")
    page.add_init_script(PASSAGE_WITNESS)
    with (
        entaudit.create_audit(tmp_path / "audit", corpus, recall=reading) as audit,
        Server(audit.folder) as server,
    ):
        person = PassageReader(documents, Reader(page, server.link()), audit, rng, size)
        weights = {"finish": 6, "read_and_finish": 1, "second_thoughts": 1, "undo": 3, "sweep": 3}
        person.act(
            weights | {"point": 2, "judge": 3, "scroll": 3, "move": 2, "theme": 1, "turn": 1}
        )
    assert set(+person.done) == {"finish", "shown the rest", "undo", "sweep"}
