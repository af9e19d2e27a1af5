import random
import re
from itertools import combinations

import pytest
from playwright.sync_api import Error

from tests.web.span_page import Marker, mention, serving

TEXT = "𝛽 cells fail in breast and ovarian cancer when anti-TNF drugs meet BRCA1/2 or E."
AFTER = " coli today. Nothing else."
NESTED = [
    mention(TEXT, "ovarian cancer", concept="D1"),
    mention(TEXT, "breast", "cancer"),
    mention(TEXT, "cancer"),
]


@pytest.fixture(scope="module")
def url():
    with serving() as address:
        yield address


def test_mentions_are_marked_by_keyboard_alone(page, url):
    ana = Marker(page, url, TEXT, after=AFTER, discontiguous=True)
    ana.press("ArrowRight Shift+ArrowRight 2")
    ana.find("OVARIAN c")
    ana.press("Enter 4 1")
    ana.find("brc")
    ana.press("Enter , o . 2")
    ana.find("brea")
    ana.press("Enter p ArrowRight ArrowRight 1 a")
    ana.press("Escape f e . Shift+ArrowRight 2")
    assert ana.marked == [
        ("𝛽 cells", "Gene"),
        ("ovarian cancer", "Disease"),
        ("RCA", "Gene"),
        ("breast…cancer", "Disease"),
        ("E. coli", "Gene"),
    ]
    assert ana.mentions[0] == {"spans": [[0, 7]], "label": "Gene", "added": True}
    ana.find("coli")
    assert ana.status == "No word matches “coli”."
    ana.press("Enter Escape")
    ana.find("ovarian cancer")
    ana.press("Enter 1")
    assert ana.status.startswith("Nothing changed: there is already “ovarian cancer”")
    assert len(ana.mentions) == 5
    assert "4" not in page.evaluate("passed")


def test_a_given_mention_is_mended_relabelled_struck_and_put_back(page, url):
    ana = Marker(page, url, TEXT, NESTED)
    ana.press("ArrowDown ArrowDown Shift+ArrowRight Escape")
    assert ana.mentions == NESTED
    ana.press("m o ArrowLeft Enter l 2 v x")
    assert ana.mentions[0] == mention(
        TEXT,
        "and ovarian cancer",
        label="Gene",
        concept="D1",
        state="correct",
        struck=True,
        original=mention(TEXT, "ovarian cancer"),
    )
    assert "Gene, correct, span mended, relabelled, not a mention" in ana.status
    assert page.locator(".spans-picked").inner_text() == "✓ ↔ ✎ ⊘ Gene"
    ana.press("x l 1 o Shift+ArrowRight Enter")
    assert ana.mentions[0] == {**NESTED[0], "state": "correct"}
    ana.press("ArrowUp o o Shift+ArrowRight Enter")
    assert ana.marked[1] == ("breast and…cancer", "Disease")
    kinds = ["mend", "relabel", "strike", "restore", "relabel", "mend", "mend"]
    assert page.evaluate("changes.map((change) => change.kind)") == kinds
    page.evaluate("editor.setMentions(changes[0].previous, 2)")
    assert (ana.mentions, page.evaluate("picks.at(-1)")) == (NESTED, 2)

    free = "Enter 1 2 3 4 c g w s u n r ? j End PageUp PageDown"
    ana.press(free)
    page.locator("#note").press_sequentially("x")
    assert page.evaluate("passed") == [*free.split(), "x"]
    assert ana.mentions == NESTED
    with pytest.raises(Error, match="do not fit a passage of 2 code points"):
        page.evaluate("editor.show({text: '𝛽a', mentions: [{spans: [[2, 3]]}]})")


def test_mentions_are_marked_picked_and_mended_by_mouse(page, url):
    ana = Marker(page, url, TEXT, NESTED, before="Earlier words.", after=AFTER, labels=["Gene"])
    for _ in range(4):
        page.mouse.click(*ana.point("cancer"))
    assert page.evaluate("picks") == [2, 0, 1, 2]
    ana.drag(ana.point("Earlier"), ana.point("words"))
    ana.drag(ana.point("today"), ana.point("Nothing"))
    assert ana.status == "A mention must start inside the passage."
    ana.drag(ana.point("fail"), ana.point("drugs"), release=False)
    ana.press("Escape")
    page.mouse.up()
    assert ana.mentions == NESTED

    ana.drag(ana.point("TNF"), ana.point("anti"))
    ana.drag(ana.handle(1), (ana.point("drugs")[0], ana.handle(1)[1]))
    page.mouse.dblclick(*ana.point("cells"))
    ana.drag(ana.handle(0), (ana.point("lls", 0.1)[0], ana.handle(0)[1]))
    ana.drag(ana.point("E.", 0.2), ana.point("coli"))
    page.keyboard.down("Alt")
    ana.drag(ana.point("BRCA", 0.1), ana.point("BRCA", 0.9))
    page.keyboard.up("Alt")
    assert [text for text, _ in ana.marked[3:]] == ["anti-TNF drugs", "lls", "E. coli", "BRCA"]
    page.locator('[data-index="4"] .spans-tag').click()
    page.get_by_role("button", name="Delete").click()
    assert [text for text, _ in ana.marked[3:]] == ["anti-TNF drugs", "E. coli", "BRCA"]


def test_mentions_are_marked_and_mended_by_touch(new_page, url):
    page = new_page(has_touch=True, is_mobile=True, viewport={"width": 820, "height": 1180})
    ana = Marker(page, url, TEXT, NESTED[:1])
    ana.tap("𝛽", "cells")
    sizes = [button.bounding_box() for button in page.get_by_role("button").all()]
    assert min(min(box["width"], box["height"]) for box in sizes) >= 44
    page.get_by_role("button", name="Gene").tap()
    ana.tap("cancer", "cancer")
    page.get_by_role("button", name="Disease").tap()
    page.get_by_role("button", name="Keep both").tap()
    ana.tap("ovarian")
    page.get_by_role("button", name="Mend span").tap()
    ana.tap("breast")
    page.get_by_role("button", name="By letter ,").tap()
    page.get_by_role("button", name="Done").tap()
    assert [text for text, _ in ana.marked] == ["n breast and ovarian cancer", "𝛽 cells", "cancer"]


def test_a_long_list_of_labels_is_filtered_and_text_stays_text(page, url):
    labels = [*(f"Type {n}" for n in range(12)), "<b>Cell line</b>", "Cell"]
    ana = Marker(page, url, "<img src=x> grows", before="<i>a</i>", labels=labels)
    ana.press("ArrowLeft Enter c e Enter l z z Enter Backspace Backspace c ArrowDown Enter")
    assert ana.marked == [("grows", "<b>Cell line</b>")]
    assert page.evaluate("changes[1].previous[0].label") == "Cell"
    assert page.locator("#editor :is(img, b, i)").count() == 0


def test_other_scripts_are_marked_in_whole_characters(page, url):
    characters = ["x", "e\u0301", "👩\u200d👩\u200d👧", "🇳🇴", "𠮷", "क्षि", "y"]
    ana = Marker(page, url, "".join(characters), labels=[])
    ana.press("ArrowRight , Enter")
    for count in range(2, len(characters) + 1):
        ana.press(". Enter")
        assert ana.marked == [("".join(characters[:count]), None)]

    ana = Marker(page, url, "患者患有糖尿病和高血压。", labels=[])
    ana.find("糖尿病")
    ana.press("Enter")
    assert ana.marked == [("糖尿病", None)]

    ana = Marker(page, url, "לחולה יש סוכרת נעורים קשה", labels=[])
    ana.press("ArrowLeft Shift+ArrowLeft Enter")
    ana.drag(ana.point("סוכרת"), ana.point("נעורים"))
    assert ana.marked == [("לחולה יש", None), ("סוכרת נעורים", None)]
    assert ana.handle(0)[0] == pytest.approx(ana.point("סוכרת", 1)[0], abs=2)


def test_marks_follow_their_text_and_never_cover_each_other(page, url):
    mentions = [*NESTED, mention(TEXT, TEXT), *(mention(TEXT, w) for w in ("𝛽", "cells", "TNF"))]
    ana = Marker(page, url, TEXT, mentions)
    page.set_viewport_size({"width": 360, "height": 900})
    page.locator('[data-index="3"]').nth(2).wait_for()
    tags = [tag.bounding_box() for tag in page.locator(".spans-tag").all()]
    for a, b in combinations(tags, 2):
        axes = (("x", "width"), ("y", "height"))
        assert any(a[at] + a[size] <= b[at] or b[at] + b[size] <= a[at] for at, size in axes)
    lines = page.locator('[data-index="3"]')
    assert lines.locator(".spans-piece").count() == lines.count()
    piece = page.locator('[data-index="6"] .spans-piece').bounding_box()
    edges = [ana.point("TNF", side)[0] for side in (0, 1)]
    assert [piece["x"], piece["x"] + piece["width"]] == pytest.approx(edges, abs=1)
    ana.press("ArrowRight ArrowDown ArrowUp ArrowDown 2 a")
    start = ana.mentions[-1]["spans"][0][0]
    assert ana.point(TEXT[start : start + 5])[1] > ana.point("cells")[1]


def test_random_actions_agree_with_a_model(page, url):
    rng, labels = random.Random(1), ["Disease", "Gene"]
    text = "a𝛽 bé\u0301 c𝒳𝒴 dog eel"
    words = [match.span() for match in re.finditer(r"\S+", text)]
    model = [{"first": 1, "last": 2, "label": "Gene", "added": False, "struck": False}]
    ana = Marker(page, url, text, [{"spans": [[words[1][0], words[2][1]]], "label": "Gene"}])

    def is_new(one):
        standing = [m for m in model if not m["struck"]]
        return all(any(m[k] != one[k] for k in ("first", "last", "label")) for m in standing)

    for _ in range(40):
        action = rng.choice(["add", "add", "extend", "relabel", "strike"])
        label, cancels = rng.randrange(2), rng.random() < 0.2
        index = rng.randrange(len(model))
        old = model[index]
        page.evaluate(f"editor.select({index})")
        if action == "add":
            first = rng.randrange(len(words))
            last = min(first + rng.randrange(2), len(words) - 1)
            ana.find(text[words[first][0]])
            ana.press("Enter " + "Shift+ArrowRight " * (last - first))
            ana.press("Escape" if cancels else f"{label + 1} a")
            new = {"first": first, "last": last, "label": labels[label]}
            twins = [m for m in model if new.items() <= m.items()]
            if not cancels and not twins:
                model.append(new | {"added": True, "struck": False})
            elif not cancels and all(m["struck"] for m in twins):
                twins[0]["struck"] = False
        elif action == "strike":
            ana.press("x")
            model[index : index + 1] = [] if old["added"] else [old | {"struck": not old["struck"]}]
        elif not old["struck"]:
            if action == "extend":
                keys, change = "Shift+ArrowRight Enter", {"last": min(old["last"] + 1, 4)}
            else:
                keys, change = f"l {label + 1}", {"label": labels[label]}
            ana.press(keys.split()[0] + " Escape" if cancels else keys)
            if not cancels and is_new(old | change):
                model[index] = old | change
        assert [(m["spans"], m["label"], "added" in m, "struck" in m) for m in ana.mentions] == [
            ([[words[m["first"]][0], words[m["last"]][1]]], m["label"], m["added"], m["struck"])
            for m in model
        ]
