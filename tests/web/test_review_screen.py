"""On the review page, a verdict covers what was on the screen and nothing else."""

import re

import pytest
from playwright.sync_api import expect

from entaudit.sampling.settings import Settings
from tests.helpers import audit_of
from tests.web.harness import (
    LAPTOP,
    TABLET,
    UPRIGHT_TABLET,
    Reviewer,
    Server,
    next_frame,
    stored,
)
from tests.web.test_rules_page import repeated

FILLER = "Some words stand here that have no bearing on the link. " * 120
GUIDELINES = "\n".join(f"Rule {number}: judge what the mention means." for number in range(1, 8))

# Timers stand still, as in a tab that the browser has frozen, while the clock goes on.
FREEZABLE = """{
  const every = setInterval, now = Date.now;
  window.setInterval = (task, period) => every(() => window.frozen || task(), period);
  Date.now = () => now() + (window.slept ?? 0);
}"""


def verdicts(audit):
    return {link_id: verdict for link_id, (verdict, _, _) in stored(audit).items()}


def link_in(text, mention, **fields):
    start = text.index(mention)
    link = {"text": text, "mention": mention, "start": start, "end": start + len(mention)}
    return {"id": "only", "concept": "X:1"} | link | fields


def test_undoing_a_line_that_was_judged_in_its_whole_text_shows_it_alone_again(page, tmp_path):
    audit = audit_of(tmp_path, repeated(4))
    with Server(audit.folder) as server:
        ana = Reviewer(page, server.link(), together=True)
        lines = ana.ticked
        for key in ("ArrowDown", "t", "3", "u"):
            ana.press(key)
        assert ana.ticked == [lines[1]]
        ana.press("t")
        assert ana.ticked == lines
        for key in ("t", "2"):
            ana.press(key)
    assert verdicts(audit) == {lines[1]: "too_general"}


@pytest.mark.parametrize("detour", ["3 u", "Shift+N Enter"], ids=["undo", "note on the last"])
def test_an_exception_comes_back_without_the_lines_that_had_no_room(new_page, tmp_path, detour):
    audit, page = audit_of(tmp_path, repeated(12)), new_page(**LAPTOP)
    with Server(audit.folder) as server:
        ana = Reviewer(page, server.link(), together=True)
        odd, *rest = ana.ticked
        assert len(rest) < 10
        for key in ("Space", "1", *detour.split()):
            ana.press(key)
        assert ana.ticked == [odd]
        ana.press("2")
    assert verdicts(audit) == dict.fromkeys(rest, "correct") | {odd: "too_general"}


def test_space_excepts_a_line_whatever_was_clicked_before(page, tmp_path):
    audit = audit_of(tmp_path, repeated(3))
    with Server(audit.folder) as server:
        ana = Reviewer(page, server.link(), together=True)
        first, second, third = ana.ticked
        page.click("#theme")
        ana.press("Space")
        assert ana.ticked == [second, third]
        page.click("#help")
        page.get_by_role("button", name="Close").click()
        for key in ("ArrowDown", "Space", "3"):
            ana.press(key)
        assert ana.ticked == [first, second]
    assert verdicts(audit) == {third: "wrong"}


def test_no_line_slips_in_when_an_alert_makes_way(new_page, tmp_path):
    audit, page = audit_of(tmp_path, repeated(12)), new_page(**LAPTOP)
    with Server(audit.folder) as server:
        ana = Reviewer(page, server.link(), together=True)
        at_first = ana.ticked
        server.kill()
        ana.write("in an outage")
        page.keyboard.press("Enter")
        expect(page.locator("#alert")).to_contain_text("Not saved yet")
        next_frame(page)
        beside_the_alert = ana.ticked
        assert len(beside_the_alert) < len(at_first)
        server.start()
        expect(page.locator("#alert")).to_be_hidden()
        ana.settle()
        ana.judge("correct")
    assert verdicts(audit) == dict.fromkeys(beside_the_alert, "correct")


def test_a_ruling_that_came_while_the_page_slept_is_shown_before_any_verdict(page, audit, server):
    page.add_init_script(FREEZABLE)
    ana = Reviewer(page, server.link())
    page.evaluate("window.frozen = true")
    audit.rulings.add("Plurals count", "Lee")
    page.evaluate("""() => {
      window.slept = 60_000;
      document.dispatchEvent(new Event("visibilitychange"));
      document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "1", bubbles: true }));
    }""")
    expect(page.locator("#alert")).to_contain_text("no verdict was given")
    expect(page.get_by_text("Plurals count")).to_be_in_viewport()
    page.evaluate("window.frozen = false")
    ana.settle()
    ana.judge("wrong")
    assert list(verdicts(audit).values()) == ["wrong"]


def test_a_long_new_ruling_is_shown_to_its_end_before_a_verdict(new_page, audit, server):
    audit.rulings.add("\n".join(f"Case {number}." for number in range(12)), "Lee")
    ana = Reviewer(new_page(**LAPTOP), server.link())
    ana.judge("correct")
    assert "out of sight" in ana.text("#alert")
    for _ in range(4):
        if not stored(audit):
            ana.judge("correct")
    assert len(stored(audit)) == 1
    hidden = "(box) => box.scrollHeight - box.scrollTop - box.clientHeight"
    assert ana.page.locator("#rules-body").evaluate(hidden) <= 1


def test_the_mention_stays_in_sight_when_a_ruling_comes_or_the_tablet_turns(new_page, tmp_path):
    audit = audit_of(tmp_path, [link_in(f"{FILLER}target {FILLER}", "target")])
    page = new_page(**TABLET)
    with Server(audit.folder) as server:
        Reviewer(page, server.link())
        mention = page.locator("#text mark")
        for size in (UPRIGHT_TABLET, LAPTOP):
            page.set_viewport_size(size["viewport"])
            next_frame(page)
            expect(mention).to_be_in_viewport(ratio=1, timeout=5_000)
        # The person has read what comes before it, and it is at the foot of the panel.
        mention.evaluate("(mark) => mark.scrollIntoView({ block: 'end' })")
        audit.rulings.add("One line.\nAnd another.", "Lee")
        expect(page.locator("#rules.news")).to_be_visible(timeout=30_000)
        expect(mention).to_be_in_viewport(ratio=1, timeout=5_000)


def test_running_out_of_links_says_why_and_no_key_replaces_the_last_verdict(page, tmp_path):
    audit = audit_of(tmp_path, [{"id": m, "mention": m, "concept": "C"} for m in "ab"])
    with Server(audit.folder) as server:
        ana = Reviewer(page, server.link())
        server.kill()
        for key in "11":
            page.keyboard.press(key)
            expect(page.locator("#alert")).to_contain_text("Not saved yet")
        expect(page.locator("#alert")).to_contain_text("No further link is in hand")
        page.keyboard.press("3")
        expect(page.locator("#alert")).to_contain_text("no verdict was given")
        server.start()
        ana.settle()
    assert verdicts(audit) == {"a": "correct", "b": "correct"}


def test_a_low_window_shows_the_mention_and_the_concept_before_a_verdict(new_page, tmp_path):
    audit = audit_of(tmp_path, [link_in(f"{FILLER}target {FILLER}", "target")])
    with Server(audit.folder) as server:
        ana = Reviewer(new_page(viewport={"width": 844, "height": 390}), server.link())
        for selector in ("#text mark", "#concepts .headline"):
            ana.judge("correct")
            assert verdicts(audit) == {}
            shown, keys = (ana.page.locator(s).bounding_box() for s in (selector, "footer"))
            assert -1 <= shown["y"] <= keys["y"] - shown["height"]
        ana.judge("wrong")
    assert verdicts(audit) == {"only": "wrong"}


def test_every_concept_of_a_link_is_named_in_sight(new_page, tmp_path):
    (concepts := tmp_path / "c.csv").write_text(
        f"id,name,definition\nX:1,ache,{FILLER}\nX:2,ague,\n"
    )
    audit = audit_of(tmp_path, [{"mention": "aches", "concept": "X:1|X:2"}], concepts=concepts)
    with Server(audit.folder) as server:
        ana = Reviewer(new_page(**LAPTOP), server.link())
        expect(ana.page.locator("#concepts").get_by_text("ague").first).to_be_in_viewport(ratio=1)


def test_bare_ids_have_their_vocabulary_and_a_link_to_follow(page, tmp_path):
    pages = {
        ("673", "Gene"): ("NCBI Gene", "https://www.ncbi.nlm.nih.gov/gene/673"),
        ("CVCL_0030", "CellLine"): ("Cellosaurus", "https://www.cellosaurus.org/CVCL_0030"),
    }
    rows = [{"mention": label, "concept": concept, "label": label} for concept, label in pages]
    with Server(audit_of(tmp_path, rows).folder) as server:
        ana = Reviewer(page, server.link())
        for _ in rows:
            anchor = page.locator("#concepts a")
            assert anchor.count() == 1
            vocabulary, url = pages[anchor.inner_text(), ana.text("#mention")]
            assert anchor.get_attribute("href") == url
            assert vocabulary in ana.text("#concepts")
            ana.judge("correct")


# The characters of an element that take up room, and those of them that are slanted.
INKED = """(element) => {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), range = new Range();
  let inked = "", slanted = "";
  while (walker.nextNode()) {
    const node = walker.currentNode;
    range.selectNodeContents(node);
    if (range.getBoundingClientRect().width === 0) continue;
    inked += node.data;
    if (getComputedStyle(node.parentElement).fontStyle === "italic") slanted += node.data;
  }
  return [inked, slanted];
}"""


@pytest.mark.parametrize(
    ("mention", "shown", "marked"),
    [
        ("coli</i> K12", ["𝛽 E. coli K12 <img src=x> a<b>c", "E. coli"], "coli K12"),
        ("i>E", ["𝛽 <i>E. coli</i> K12 <img src=x> a<b>c", ""], "i>E"),
    ],
    ids=["formatted", "a mention that cuts a tag shows it"],
)
def test_formatting_tags_take_no_room_and_are_never_run(page, tmp_path, mention, shown, marked):
    audit = audit_of(tmp_path, [link_in("𝛽 <i>E. coli</i> K12 <img src=x> a<b>c", mention)])
    with Server(audit.folder) as server:
        Reviewer(page, server.link())
        assert page.locator("#text").evaluate(INKED) == shown
        assert page.locator("#text mark").evaluate(INKED)[0] == marked
        assert page.locator("#text :is(i, b, img)").count() == 0


def test_arabic_that_begins_with_a_latin_word_runs_from_the_right(page, tmp_path):
    audit = audit_of(tmp_path, [link_in("BRCA1 هو جين يرتبط بسرطان الثدي", "الثدي")])
    with Server(audit.folder) as server:
        Reviewer(page, server.link())
        expect(page.locator("#text")).to_have_css("direction", "rtl", timeout=5_000)


def test_an_upright_tablet_shows_seven_lines_of_guidelines(new_page, tmp_path):
    audit = audit_of(tmp_path, repeated(4), guidelines=GUIDELINES)
    with Server(audit.folder) as server:
        ana = Reviewer(new_page(**UPRIGHT_TABLET), server.link(), together=True)
        for selector in ("#rules-text", "#concepts .headline"):
            expect(ana.page.locator(selector)).to_be_in_viewport(ratio=0.99, timeout=5_000)


def test_someone_who_works_ahead_of_the_round_gets_repeats_together(new_page, tmp_path):
    rows = [
        row | {"id": f"{form}-{number}"}
        for form in range(10)
        for number, row in enumerate(repeated(300, f"form {form}"))
    ]
    audit = audit_of(tmp_path, rows, settings=Settings(margin=0.03))
    with Server(audit.folder) as server:
        ben = Reviewer(new_page(), server.link(), "Ben", together=True)
        this_round, bens = audit.next_links(), ben.ticked
        for number, link in enumerate(this_round):
            if link.link_id not in bens:
                audit.judge(link.link_id, "correct" if number % 4 else "wrong", "Cy")
        ana = Reviewer(new_page(), server.link(), together=True)
        assert {link.link_id for link in this_round}.isdisjoint(ana.ticked)
        assert len(ana.ticked) > 3
        assert len({re.sub(r"-\d+", "", link_id) for link_id in ana.ticked}) == 1
