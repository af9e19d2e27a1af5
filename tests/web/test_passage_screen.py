"""On the pages for passages and sentences, what is stored is what was seen and meant."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

import entaudit
from entaudit.annotation.verdicts import JudgedMention
from tests.passages import write_jsonl
from tests.web.harness import LAPTOP, TABLET, UPRIGHT_TABLET, Server, next_frame, swipe
from tests.web.test_passage_page import ASPIRIN, LABELS, Reader, alike, stored
from tests.web.test_review_screen import GUIDELINES, INKED
from tests.web.test_sentence_page import DINNER, Tagger, folder_of

CANCER = "Women with early breast cancer cells took aspirin daily."
LONG = "Fever " + " ".join(f"word{number:03}" for number in range(260)) + "."

# The words of the passage that are painted whole at this moment, found by hit testing.
WORDS_IN_SIGHT = """() => {
  const box = document.querySelector("#editor .spans-box"), range = new Range(), words = [];
  const walker = document.createTreeWalker(box.querySelector(".spans-passage"), 4);
  while (walker.nextNode()) {
    for (const { 0: word, index } of walker.currentNode.data.matchAll(/\\w+/g)) {
      range.setStart(walker.currentNode, index);
      range.setEnd(walker.currentNode, index + word.length);
      const { left, top, bottom } = range.getBoundingClientRect();
      const isPainted = (y) => box.contains(document.elementFromPoint(left + 2, y));
      if (isPainted(top + 2) && isPainted(bottom - 2)) words.push(word);
    }
  }
  return words;
}"""


def recall_audit(folder, text, marked, unit="sentence", **options):
    """An audit of one document, in which the linker found these diseases."""
    spans = [
        {"start": text.index(words), "end": text.index(words) + len(words)}
        | {"label": "Disease", "concept": f"D:{number}"}
        for number, words in enumerate(marked)
    ]
    corpus = write_jsonl(folder / "c.jsonl", [{"id": "d", "text": text, "spans": spans}])
    reading = entaudit.Reading(unit, LABELS)
    return entaudit.create_audit(folder / "audit", corpus, recall=reading, **options)


@contextmanager
def reading(page, folder, text, marked, **options):
    """Gives the audit, and Ana at the passage in which the text begins."""
    with recall_audit(folder, text, marked, **options) as audit, Server(audit.folder) as server:
        ana = Reader(page, server.link())
        while not text.startswith(page.locator("#editor .spans-passage").text_content()):
            ana.press("]")
        yield audit, ana


def saved(audit):
    """The one finished passage's mentions: words, label, and number among the corpus's."""
    ((_, entry),) = audit.verdicts()
    return [(m.mention, m.label, m.given) for m in entry.mentions]


@pytest.mark.parametrize(
    ("size", "unit"),
    [(TABLET, "sentence"), ({"viewport": {"width": 844, "height": 390}}, "document")],
    ids=["a long sentence on a tablet", "a document in a low window"],
)
def test_enter_shows_all_of_a_long_passage_before_it_accepts_it(new_page, tmp_path, size, unit):
    text = LONG[:1462] + "."
    page, seen = new_page(**size), set()
    with reading(page, tmp_path, text, ["Fever"], unit=unit) as (audit, ana):
        whole = set(page.locator(".spans-passage").text_content().strip(".").split())
        assert set(page.evaluate(WORDS_IN_SIGHT)) < whole
        for _ in range(40):
            seen.update(page.evaluate(WORDS_IN_SIGHT))
            ana.press("Enter")
            if audit.verdicts():
                break
        assert saved(audit) == [("Fever", "Disease", 0)]
        assert seen == whole


def test_page_down_scrolls_the_passage_and_what_was_jumped_over_is_not_seen(new_page, tmp_path):
    page = new_page(**LAPTOP)
    with reading(page, tmp_path, LONG, ["Fever"], unit="document") as (audit, ana):
        first = page.evaluate(WORDS_IN_SIGHT)
        page.locator(".spans-box").evaluate("(box) => box.scrollTo(0, box.scrollHeight)")
        ana.press("Enter")
        assert (audit.verdicts(), ana.text("#finish-name")) == ([], "Show the rest")
        seen = {*first, *page.evaluate(WORDS_IN_SIGHT)}
        while "word259" not in seen:
            before = len(seen)
            ana.press("PageDown")
            seen.update(page.evaluate(WORDS_IN_SIGHT))
            assert len(seen) > before
        assert len(seen) == 261
        ana.press("Enter")
        assert saved(audit) == [("Fever", "Disease", 0)]


def drag_the_picked_bar(ana):
    ana.page.mouse.click(*ana.point("breast"))
    ana.drag(ana.point("breast", 1), ana.point("cancer"))


def drag_the_outline(ana):
    ana.drag(ana.point("breast", 1), ana.point("cancer"))
    ana.keys("Enter")


def drag_over_the_words(ana):
    ana.drag(ana.point("breast", 0.01), ana.point("cancer"))
    ana.keys("Enter")


def drag_from_the_picked_start(ana):
    ana.page.mouse.click(*ana.point("breast"))
    drag_over_the_words(ana)


def type_the_words_and_their_label(ana):
    ana.mark("breast cancer", "1")
    ana.keys("Enter")


def double_click(ana):
    ana.page.mouse.dblclick(*ana.point("cancer"))
    ana.keys("Enter")


@pytest.mark.parametrize(
    ("marked", "gesture", "right"),
    [
        (["breast"], drag_the_picked_bar, "breast cancer"),
        (["breast"], drag_the_outline, "breast cancer"),
        (["early breast"], drag_over_the_words, "breast cancer"),
        (["breast"], drag_from_the_picked_start, "breast cancer"),
        (["breast", "cancer"], type_the_words_and_their_label, "breast cancer"),
        (["cancer cells"], double_click, "cancer"),
    ],
)
def test_marking_over_a_mention_mends_it(page, tmp_path, marked, gesture, right):
    with reading(page, tmp_path, CANCER, marked) as (audit, ana):
        gesture(ana)
        ana.press("Enter")
        assert saved(audit) == [(right, "Disease", 0)]


def test_a_mention_inside_another_is_added_when_the_person_says_so(page, tmp_path):
    with reading(page, tmp_path, CANCER, ["breast cancer"]) as (audit, ana):
        page.mouse.dblclick(*ana.point("cancer"))
        assert "Replace “breast cancer” with “cancer”" in ana.text("#editor .spans-status")
        ana.keys("a", "2")
        ana.press("Enter")
        assert saved(audit) == [("breast cancer", "Disease", 0), ("cancer", "Drug", None)]


def test_a_finger_marks_words_along_a_line_and_scrolls_across_lines(new_page, tmp_path):
    page = new_page(**TABLET, is_mobile=True)
    with reading(page, tmp_path, LONG, ["Fever"], unit="document") as (_, ana):
        swipe(page, ana.point("word001"), ana.point("word003"))
        page.get_by_role("button", name="Drug").tap(timeout=5_000)
        expect(page.locator("#mentions li")).to_have_count(2)
        assert ana.rows()[1].startswith("word001 word002 word003 Drug Added")
        expect(page.locator("html")).to_have_css("overscroll-behavior-x", "none")
        x, y = ana.point("word012")
        swipe(page, (x, y), (x + 5, y - 80))
        page.wait_for_function("() => document.querySelector('.spans-box').scrollTop > 30")
        assert page.locator(".spans-draft > *").count() == 0


def test_undoing_a_change_to_a_finished_passage_keeps_the_edits(page, tmp_path):
    with alike(tmp_path, 3) as audit, Server(audit.folder) as server:
        ana = Reader(page, server.link())
        first = ana.link_id
        ana.press("Enter")
        finished_at_first = stored(audit)
        ana.press("[")
        ana.mark("asp", "2")
        edited = ana.rows()
        ana.press("Enter")
        ana.press("u")
        assert (ana.link_id, ana.rows(), stored(audit)) == (first, edited, finished_at_first)
        ana.press("Enter")
        assert ASPIRIN in stored(audit)[first]


@pytest.mark.parametrize(
    ("unit", "slip"), [("sentence", "A"), ("sentence", "patients"), ("document", "A")]
)
def test_a_drag_past_the_full_stop_ends_with_its_sentence(page, tmp_path, unit, slip):
    text = "Fever came with the dry cough. A few patients had none."
    with reading(page, tmp_path, text, ["Fever"], unit=unit) as (audit, ana):
        ana.drag(ana.point("dry"), ana.point(slip))
        ana.keys("1")
        ana.press("Enter")
        assert saved(audit)[1] == ("dry cough", "Disease", None)


def test_arabic_runs_from_the_right_and_is_found_without_its_vowel_marks(page, tmp_path):
    text = "BRCA1 جِينٌ يَرْتَبِطُ بِمَرَضِ السَّرَطَانِ عِنْدَ النِّسَاءِ"
    with reading(page, tmp_path, text, ["BRCA1"]) as (audit, ana):
        assert ana.point("BRCA1")[0] > ana.point("النِّسَاءِ")[0]
        ana.keys("f")
        page.keyboard.insert_text("السرطان")
        ana.keys("Enter", "1")
        ana.press("Enter")
        assert saved(audit)[1] == ("السَّرَطَانِ", "Disease", None)


def test_formatting_tags_take_no_room_and_offsets_hold(page, tmp_path):
    text = "😀 <i>Giardia</i> and <i>B. longum</i> strains make CO<sub>2</sub> gas <img src=x>"
    with reading(page, tmp_path, text, ["<i>Giardia</i>"], unit="document") as (audit, ana):
        assert page.locator(".spans-passage").evaluate(INKED) == [
            "😀 Giardia and B. longum strains make CO2 gas <img src=x>",
            "GiardiaB. longum",
        ]
        ana.keys("ArrowDown", "m", "Enter")
        ana.drag(ana.point("B. "), ana.point("strains"))
        ana.keys("1")
        ana.mark("co2", "2")
        assert page.locator(".spans-mark").count() == 3
        ana.press("Enter")
        assert saved(audit) == [
            ("<i>Giardia</i>", "Disease", 0),
            ("<i>B. longum</i> strains", "Disease", None),
            ("CO<sub>2</sub>", "Drug", None),
        ]


def test_an_upright_tablet_shows_seven_lines_of_guidelines_beside_a_passage(new_page, tmp_path):
    page = new_page(**UPRIGHT_TABLET)
    with reading(page, tmp_path, CANCER, ["breast"], guidelines=GUIDELINES):
        expect(page.locator("#rules-text")).to_be_in_viewport(ratio=0.99, timeout=5_000)


def test_a_struck_out_suggestion_can_be_marked_again(page, tmp_path):
    def suggest(route):
        reply = route.fetch().json()
        start = DINNER.index("Leeds")
        for sentence in reply["links"]:
            sentence["suggested"] = [{"spans": [[start, start + 5]], "label": "City"}]
        route.fulfill(json=reply)

    page.route("**/api/review/open", suggest)  # In place of a trained model.
    with Server(folder_of(tmp_path, [DINNER], triggers=False)) as server:
        ana = Tagger(page, server.link())
        ana.keys("ArrowDown", "x")
        assert ana.rows() == ["Nothing is marked yet."]
        ana.span("Leeds", "2")
        assert ana.rows() == ["Leeds City"]
        page.unroute_all(behavior="ignoreErrors")


@contextmanager
def deciding(page, folder, text, marked, versions):
    """Gives the audit, and the lead at a passage of which annotators gave these versions."""

    def mention(words, label="Disease", given=None, **said):
        span = (text.index(words), text.index(words) + len(words))
        return JudgedMention((span,), label, given, **said)

    with recall_audit(folder, text, marked, overlap=entaudit.Overlap(1)) as audit:
        (passage,) = audit.next_passages()
        for name, version in versions.items():
            audit.judge(passage.passage_id, [mention(**fields) for fields in version], name)
        with Server(audit.folder) as server:
            yield audit, Reader(page, server.link("/adjudication"), name=None)


BENS_MENDS = {
    "Ana": [{"words": "Women", "given": 0}, {"words": "breast", "given": 1}],
    "Ben": [
        {"words": "Women", "given": 0},
        {"words": "breast cancer", "given": 1, "verdict": "wrong"},
        {"words": "aspirin", "label": "Drug"},
    ],
}


def test_the_differences_between_versions_are_in_sight_in_words(new_page, tmp_path):
    page = new_page(**LAPTOP)
    text = CANCER[:-1] + " and so on" * 25 + "."
    with deciding(page, tmp_path, text, ["Women", "breast"], BENS_MENDS) as (audit, lead):
        rows = page.locator("#versions li")
        assert [row.split("\n")[1:] for row in rows.all_inner_texts()] == [
            ["Ana accepted", "Ben wrong, mended to “breast cancer”", "Decision accepted"],
            ["Ana not marked", "Ben added as Drug", "Decision not marked"],
        ]
        assert rows.locator("mark").all_inner_texts() == ["breast", "aspirin"]
        expect(rows.last).to_be_in_viewport(ratio=0.99)
        lead.press("6")
        expect(rows.last).to_contain_text("Decision added as Drug")
        for _ in range(3):
            if not stored(audit, decision=True):
                lead.press("Enter")
        (decision,) = stored(audit, decision=True).values()
        assert decision[1:] == [("breast cancer", "wrong", ""), ASPIRIN]


def test_no_decision_is_saved_while_a_difference_has_not_been_in_sight(new_page, tmp_path):
    page, words = new_page(**LAPTOP), ["one", "two", "three", "four", "five", "six"]
    versions = {"Ana": [], "Ben": [{"words": word} for word in words]}
    with deciding(page, tmp_path, "Zero " + " ".join(words), ["Zero"], versions) as (audit, lead):
        lead.press("Enter")
        assert stored(audit, decision=True) == {}
        while lead.text("#finish-name") == "Show the rest":
            lead.press("Enter")
        expect(page.locator("#versions li").last).to_be_in_viewport(ratio=0.95)
        assert lead.text("#finish-name") == "Decide as Ana did"
        lead.press("Enter")
        assert list(stored(audit, decision=True).values()) == [[]]


def test_after_a_click_on_what_an_annotator_said_the_keys_act_on_the_decision(page, tmp_path):
    with deciding(page, tmp_path, CANCER, ["Women", "breast"], BENS_MENDS) as (_, lead):
        page.locator("#versions").get_by_text("breast").first.click()
        lead.keys("3", "ArrowUp", "x")
        next_frame(page)
        assert lead.rows() == ["Women Disease Not a mention D:0", "breast Disease Wrong D:1"]
