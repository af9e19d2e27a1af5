import pytest
from playwright.sync_api import expect

import entaudit
from tests.helpers import read_jsonl
from tests.passages import Expert, simulated_output, write_jsonl
from tests.web.harness import Reviewer, Server, wait_until
from tests.web.span_page import Pointer

PIECES = """async ([text, after]) => {
  const { words, characters } = new (await import("/static/spans-passage.js")).Passage(text, after);
  return [words, characters];
}"""
# The page reads its clock from events of its own, so keys now seem to come a second later.
NO_GLANCE = """window.Event = class extends Event {
  get timeStamp() { return super.timeStamp - 1000; }
};"""
ARRIVED = """(last) => new Promise((resolve) => {
  const look = () => {
    const id = document.querySelector("#link").dataset.id;
    const over = document.querySelector("#rest:not([hidden]) #result");
    if (document.querySelector("#alert").textContent.includes("out of sight")) return resolve(last);
    return over || (id && id !== last) ? resolve(over ? null : id) : setTimeout(look, 3);
  };
  look();
})"""


class Reader(Reviewer, Pointer):
    def __init__(self, page, url, *more, hurried=True, **options):
        """Unless `hurried`, an Enter that comes before a glance is refused, as it is to people."""
        if hurried:
            page.add_init_script(NO_GLANCE)
        super().__init__(page, url, *more, **options)

    def keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def mark(self, words, label):
        self.keys("f")
        self.page.keyboard.type(words)
        self.keys("Enter", label)

    def rows(self):
        return [
            " ".join(row.split()) for row in self.page.locator("#mentions li").all_inner_texts()
        ]

    def finish(self):
        """While the server is away, the page never settles."""
        last = self.link_id
        self.keys("Enter")
        while (arrived := self.page.evaluate(ARRIVED, last)) == last:
            self.keys("Enter")
        return arrived

    def answer(self, passage, version, labels):
        """Make the passage's mentions these. A wrong span is struck out, and marked afresh."""
        kept = {m.given: m for m in version if m.given is not None}
        kept = {at: m for at, m in kept.items() if m.spans == passage.mentions[at].spans}
        steps, cursor = [], 0
        for own in passage.mentions:
            said, keys = kept.get(own.given), ["x"]
            if said:
                keys = ["l", str(labels.index(said.label) + 1)] * (said.label != own.label)
                keys += ["3"] * (said.verdict == "wrong")
            steps.append((own, keys, said))
        while steps and not steps[-1][1]:
            steps.pop()
        for own, keys, said in steps:
            self.keys("ArrowDown", *keys)
            self._unlink(said)
            cursor = own.spans[-1][1]
        for said in (m for m in version if m not in kept.values()):
            cursor = self._add(passage, said, labels, cursor)
            self._unlink(said)

    def _add(self, passage, said, labels, cursor):
        ((start, end),), after = said.spans, passage.text[passage.end :][:300]
        words, characters = self.page.evaluate(PIECES, [passage.own_text(), after])
        first, last = (
            next(n for n, w in enumerate(words) if w[1] >= at) for at in (start + 1, end)
        )
        inside = [n for n, word in enumerate(words) if word[0] < passage.end - passage.start]
        lands = next((n for n in inside if words[n][1] > cursor), 0)
        ahead = (first - lands) % len(inside)
        back = len(inside) - ahead
        self.keys("ArrowRight", *(["ArrowRight"] * ahead if ahead < back else ["ArrowLeft"] * back))
        self.keys(*["Shift+ArrowRight"] * (last - first))
        self.keys(*("," for a, _ in characters if end <= a < words[last][1]))
        if inward := ["." for a, _ in characters if words[first][0] <= a < start]:
            self.keys("o", *inward)
        self.keys(str(labels.index(said.label) + 1) if len(labels) > 1 else "Enter")
        if self.page.get_by_role("button", name="Keep both").count():
            self.keys("a")
        return end

    def _unlink(self, said):
        if said and said.replacement == "NIL":
            self.keys("r")
            self.page.wait_for_selector("#search-results li")
            self.keys("ArrowUp", "Enter")
            self.page.wait_for_selector("#search-dialog", state="hidden")


def read_to_the_stop(page, folder, ours, gold, **target):
    (replay,) = entaudit.simulate(ours, recall=True, gold=gold, replays=1, **target).designs
    settings = entaudit.Settings(**target)
    with entaudit.create_audit(folder, ours, settings, recall=True) as audit, Server(folder) as at:
        expert, sampled = Expert(audit, gold), audit._records.sampled
        reader = Reader(page, at.link())
        passage_id = reader.link_id
        while passage_id:
            (passage,) = sampled.get([sampled.require(passage_id)])
            reader.answer(passage, expert.version(passage, named=False), audit.passages.labels)
            passage_id = reader.finish()
        status = audit.status()
    assert (status.done, status.counted) == (True, replay.links)
    assert (status.estimate, status.margin) == pytest.approx((replay.estimate, replay.margin))
    assert f"Recall {status.estimate:.3f}" in reader.text("#rest")
    assert status.speed_measured


@pytest.mark.slow
def test_a_simulated_output_is_read_to_the_stop(page, tmp_path):
    read_to_the_stop(page, tmp_path / "audit", *simulated_output(tmp_path), margin=0.25)


def test_a_real_output_is_read_to_the_stop(data, page, tmp_path):
    files = (data / "linkers" / f"bc5cdr_disease_{name}.txt" for name in ("taggerone", "gold"))
    read_to_the_stop(page, tmp_path / "audit", *files)


def alike(folder, count, **options):
    """Passages that differ only in their last word. The linker found one mention of two."""
    spans = [{"start": 3, "end": 8, "label": "Disease", "concept": "D:2"}]
    records = [
        {"id": f"d{n}", "text": f"😀𝛂 Fever after aspirin, case {n}.", "spans": spans}
        for n in range(count)
    ]
    (folder / "c.csv").write_text("id,name\nD:2,Pyrexia\nC:1,Aspirin\n")
    corpus, reading = write_jsonl(folder / "c.jsonl", records), entaudit.Reading("sentence", LABELS)
    return entaudit.create_audit(
        folder / "audit", corpus, recall=reading, concepts=folder / "c.csv", **options
    )


LABELS = ["Disease", "Drug"]
FEVER, ASPIRIN = ("Fever", "correct", ""), ("aspirin", "correct", "")


@pytest.fixture
def audit(tmp_path):
    with alike(tmp_path, 40) as created:
        yield created


def stored(audit, decision=False):
    return {
        passage.passage_id: [(m.mention, m.verdict, m.replacement) for m in entry.mentions]
        for passage, entry in audit.verdicts()
        if entry.decision == decision
    }


def test_edits_survive_leaving_and_count_only_once_finished(
    page, new_page, server, audit, tmp_path
):
    ana = Reader(page, server.link())
    first = ana.link_id
    assert ana.rows() == ["Fever Disease Pyrexia"]
    ana.mark("asp", "2")
    ana.keys("r")
    page.keyboard.type("aspirin")
    ana.keys("Enter")
    expect(page.locator("#mentions")).to_contain_text("Aspirin")
    ana.keys("ArrowUp", "3")
    edited = ["Fever Disease Wrong Pyrexia", "aspirin Drug Added Aspirin"]
    ana.press("]")
    assert ana.rows() == ["Fever Disease Pyrexia"]
    ana.press("b")
    assert (ana.link_id, ana.rows()) == (first, edited)
    other = new_page(beside=page)
    page.close()
    ana = Reader(other, server.link())
    assert (ana.link_id, ana.rows(), stored(audit)) == (first, edited, {})

    ana.press("Enter")
    assert stored(audit) == {first: [("Fever", "wrong", ""), ("aspirin", "correct", "C:1")]}
    ana.press("u")
    assert (ana.link_id, ana.rows(), stored(audit)) == (first, edited, {})
    ana.press("u")
    ana.press("Enter")
    assert stored(audit) == {first: [FEVER, ("aspirin", "correct", "C:1")]}
    expect(other.locator("#drafts")).to_be_hidden()
    audit.export_gold(tmp_path / "gold.jsonl")
    (record,) = read_jsonl(tmp_path / "gold.jsonl")
    assert [(span["start"], span["end"]) for span in record["spans"]] == [(3, 8), (15, 22)]


def test_a_change_of_mind_in_an_outage_is_what_is_stored(page, server, audit):
    ana = Reader(page, server.link())
    first = ana.link_id
    ana.press("Enter")
    second = ana.link_id
    server.kill()
    ana.mark("asp", "2")
    third = ana.finish()
    ana.keys("u", "ArrowDown", "2")
    assert ana.link_id == second
    ana.finish()
    ana.keys("[", "[")
    assert ana.link_id == first
    ana.keys("ArrowDown", "x", "n")
    page.keyboard.type("no fever")
    ana.keys("Enter")
    assert ana.finish() == third
    ana.finish()
    ana.keys("u")
    expect(page.locator("#alert")).to_contain_text("kept in this browser")
    server.start()
    ana.settle()
    assert stored(audit) == {first: [], second: [("Fever", "too_general", ""), ASPIRIN]}
    assert [entry.note for _, entry in audit.verdicts() if not entry.mentions] == ["no fever"]


def test_the_enter_that_chooses_a_concept_does_not_finish_the_passage(page, server, audit):
    ana = Reader(page, server.link())
    first = ana.link_id
    ana.keys("ArrowDown", "r", "ArrowUp")
    expect(page.locator("#search-results [aria-selected=true]")).to_contain_text("No concept")
    ana.press("Enter")
    expect(page.locator("#search-dialog")).to_be_hidden()
    assert (ana.link_id, stored(audit)) == (first, {})


def test_no_concept_is_accepted_unseen(page, tmp_path):
    spans = [{"start": 4 * n, "end": 4 * n + 3, "concept": f"C:{n}"} for n in range(18)]
    corpus = write_jsonl(tmp_path / "c.jsonl", [{"text": "abc " * 18, "spans": spans}])
    with (
        entaudit.create_audit(tmp_path / "a", corpus, recall=True) as audit,
        Server(audit.folder) as at,
    ):
        ana = Reader(page, at.link())
        ana.press("Enter")
        expect(page.get_by_text("C:17")).to_be_in_viewport()
        assert stored(audit) == {}
        ana.press("Enter")
        assert audit.status().estimate == 1


def test_the_lead_decides_between_versions(new_page, tmp_path):
    with alike(tmp_path, 1, overlap=entaudit.Overlap(1)) as audit, Server(audit.folder) as server:
        ana, bo = (Reader(new_page(), server.link(), name) for name in ("Ana", "Bo"))
        passage_id = ana.link_id
        ana.keys("ArrowDown", "4")
        ana.press("Enter")
        bo.mark("asp", "2")
        assert "Unsure" not in bo.text("#link")
        bo.press("Enter")
        assert audit.status().state == "undecided"
        lead = Reader(ana.page, server.url + "/adjudication", name=None)
        assert lead.page.locator("#start-from button").all_inner_texts() == ["5 Ana", "6 Bo"]
        lead.press("Enter")
        assert "unsure" in lead.text("#alert")
        lead.keys("6")
        lead.press("Enter")
        assert stored(audit, decision=True) == {passage_id: [FEVER, ASPIRIN]}
        assert (audit.status().done, audit.status().estimate) == (True, 0.5)
        lead.press("u")
        wait_until(lambda: audit.status().state == "undecided")
        server.visit(lead.page, "/dashboard")
        expect(lead.page.locator("#state")).to_contain_text("Decide 1 passage")
        expect(lead.page.locator("#scores")).to_contain_text("Mentions alone")
