"""Whatever a person does on a page is stored once, in order, however the server behaves."""

import json
import shutil
import time
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.helpers import audit_of, simulated_links
from tests.web.harness import Reviewer, Server, reload_in_vain, stored, wait_until

DAY = 86_400_000
SLOW = """{
    const bare = fetch;
    window.fetch = async (...call) => {
        await new Promise((resolve) => setTimeout(resolve, 250));
        return bare(...call);
    };
}"""


def set_clock(page, error):
    page.add_init_script(f"{{ const now = Date.now; Date.now = () => now() + {error}; }}")


@pytest.mark.parametrize("error", [0, DAY, -DAY], ids=["right clock", "fast", "slow"])
def test_a_kept_verdict_does_not_replace_a_later_one(new_page, audit, server, error):
    first, second = new_page(), new_page()
    set_clock(first, error)
    set_clock(second, -error)
    link_id = Reviewer(first, server.link()).link_id
    server.kill()
    first.keyboard.press("1")
    expect(first.locator("#alert")).to_contain_text("Not saved yet")
    first.goto("about:blank")
    server.start()
    elsewhere = Reviewer(second, server.link())
    assert elsewhere.link_id == link_id
    elsewhere.write("later")
    elsewhere.press("Enter")
    elsewhere.judge("wrong")
    Reviewer(first, server.url, None)
    assert audit._records.store.execute("SELECT count(*) FROM verdicts") == [(3,)]
    assert [entry.content for _, entry in audit.verdicts()] == [("wrong", "later", "")]


def test_a_verdict_replaces_one_that_was_imported_from_the_future(page, audit, server):
    link_id = audit.next_links()[0].link_id
    audit.judge(link_id, "wrong", "Ana", time=datetime.now(UTC) + timedelta(days=1))
    ana = Reviewer(page, server.link())
    ana.press("ArrowLeft")
    ana.judge("correct")
    assert stored(audit) == {link_id: ("correct", "", "")}


@pytest.mark.parametrize("trouble", ["outage", "latency"])
def test_verdicts_undoing_and_notes_queue_behind_a_pending_save(page, audit, server, trouble):
    if trouble == "latency":
        page.add_init_script(SLOW)
    ana, seen = Reviewer(page, server.link()), []
    if trouble == "outage":
        server.kill()
    for key in "132":
        seen.append(ana.link_id)
        page.keyboard.press(key)
    page.keyboard.press("u")
    assert ana.link_id == seen[2]
    ana.write("still thinking")
    page.keyboard.press("Enter")
    if trouble == "outage":
        expect(page.locator("#alert")).to_contain_text("Your 5 changes are kept")
        assert "Saved" not in ana.text("#saved")
        server.start()
    ana.settle()
    said = [("correct", "", ""), ("wrong", "", ""), (None, "still thinking", "")]
    assert stored(audit) == dict(zip(seen, said, strict=True))
    expect(page.locator("#alert")).to_be_hidden()


def test_an_outage_leaves_a_dozen_links_and_then_no_verdict_goes_astray(page, audit, server):
    ana, seen = Reviewer(page, server.link()), set()
    server.kill()
    for _ in range(30):
        seen.add(ana.link_id)
        page.keyboard.press("1")
        expect(page.locator("#alert")).to_contain_text("Not saved yet")
    assert 12 <= len(seen) < 30
    page.keyboard.press("3")
    page.wait_for_timeout(1000)
    # A key that lands just as the next link does was meant for the one before.
    page.evaluate("""() => new MutationObserver((_, observer) => {
        observer.disconnect();
        document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "2", bubbles: true }));
    }).observe(document.getElementById("link"), { attributeFilter: ["data-id"] })""")
    server.start()
    expect(page.locator("#alert")).to_contain_text("only just appeared")
    ana.settle()
    assert stored(audit) == dict.fromkeys(seen, ("correct", "", ""))


def test_a_note_and_a_click_are_both_saved_where_buttons_take_no_focus(page, audit, server):
    page.add_init_script(SLOW)
    ana = Reviewer(page, server.link())
    link_id = ana.link_id
    ana.judge("correct")
    ana.press("ArrowLeft")
    # As in Safari: the field loses the focus, and nothing gains it.
    page.evaluate("""addEventListener("mousedown", (event) => {
        event.preventDefault();
        document.activeElement.blur();
    })""")
    ana.write("on reflection")
    page.get_by_role("button", name="Wrong").click()
    ana.settle()
    assert stored(audit) == {link_id: ("wrong", "on reflection", "")}


def test_the_last_error_can_be_named_straight_from_the_next_links_note(page, audit, server):
    ana = Reviewer(page, server.link())
    first = ana.link_id
    ana.judge("wrong")
    ana.write("for the next")
    page.click("#replace", delay=50)
    page.get_by_role("option", name="No concept").click()
    ana.settle()
    assert stored(audit) == {first: ("wrong", "", "NIL"), ana.link_id: (None, "for the next", "")}


def test_a_link_stays_while_a_note_is_written_on_it(page, tmp_path):
    audit = audit_of(tmp_path, [{"mention": mention, "concept": "C"} for mention in "ab"])
    with Server(audit.folder) as server:
        page.add_init_script(SLOW.replace("250", "1000"))
        ana = Reviewer(page, server.link())
        link_id = ana.link_id
        page.keyboard.press("1")
        ana.write("on reflection")
        ana.settle()
        page.get_by_role("button", name="Wrong").click(delay=600)
        ana.settle()
    assert stored(audit) == {link_id: ("wrong", "on reflection", "")}


def test_undoing_after_an_outage_and_a_reload_withdraws_the_last_verdict(page, audit, server):
    ana = Reviewer(page, server.link())
    first = ana.link_id
    ana.judge("correct")
    second = ana.link_id
    server.kill()
    page.keyboard.press("3")
    reload_in_vain(page)
    server.start()
    Reviewer(page, server.url, None).press("u")
    assert (ana.link_id, stored(audit)) == (second, {first: ("correct", "", "")})


def test_a_note_names_its_link_and_the_last_one_is_reachable(page, tmp_path):
    audit = audit_of(tmp_path, [{"id": m, "mention": m, "concept": "C"} for m in "abc"])
    with Server(audit.folder) as server:
        ana = Reviewer(page, server.link())
        first = ana.link_id
        ana.judge("wrong")
        second = ana.link_id
        expect(page.get_by_label(f"Note on “{second}”")).to_be_visible()
        ana.write("about the last", "Shift+N")
        expect(page.get_by_label(f"Note on “{first}”")).to_be_focused()
        ana.press("Enter")
        assert (ana.link_id, page.input_value("#note")) == (second, "")
    assert stored(audit) == {first: ("wrong", "about the last", "")}


@pytest.mark.parametrize(
    "keys",
    ["Enter 3 u", "Enter u", "Enter ArrowRight F5", "Shift+Tab End", "F5"],
)
@pytest.mark.slow
def test_a_note_is_kept(page, audit, server, keys):
    ana = Reviewer(page, server.link())
    ana.judge("correct")
    link_id = ana.link_id
    ana.write("see figure 2")
    for key in keys.split():
        page.reload() if key == "F5" else page.keyboard.press(key)
        ana.settle()
    assert stored(audit)[link_id] == (None, "see figure 2", "")
    page.fill("#index", "2")
    ana.press("Enter")
    assert (ana.link_id, page.input_value("#note")) == (link_id, "see figure 2")


def test_enter_held_on_a_button_judges_one_link(page, audit, server):
    ana = Reviewer(page, server.link())
    page.get_by_role("button", name="Correct").focus()
    for _ in range(5):
        page.keyboard.down("Enter")
        ana.settle()
    assert len(stored(audit)) == 1


def test_a_folder_replaced_under_the_server_takes_no_verdict(page, audit, server, tmp_path):
    ana = Reviewer(page, server.link())
    link_id = ana.link_id
    kept = audit.folder.rename(tmp_path / "kept")
    other = audit_of(tmp_path, simulated_links())
    page.keyboard.press("3")
    expect(page.locator("#alert")).to_contain_text("deleted or replaced")
    assert "Saved" not in ana.text("#saved")
    server.kill()
    server.start()
    expect(page.locator("#alert")).to_contain_text("another audit")
    server.kill()
    assert stored(other) == {}
    other.close()
    shutil.rmtree(other.folder)
    kept.rename(audit.folder)
    server.start()
    expect(page.locator("#saved")).to_contain_text("Saved: Wrong")
    assert stored(audit) == {link_id: ("wrong", "", "")}


def test_two_tabs_share_one_order_and_any_page_delivers(new_page, audit, server):
    first = Reviewer(new_page(), server.link())
    second = Reviewer(new_page(beside=first.page), server.url)
    link_id = first.link_id
    assert second.link_id == link_id
    server.kill()
    first.page.keyboard.press("1")
    expect(second.page.locator("[aria-pressed=true]")).to_contain_text("Correct")
    second.page.evaluate(f"() => {{ const now = Date.now; Date.now = () => now() - {DAY}; }}")
    second.page.keyboard.press("3")
    later = new_page(beside=first.page)
    first.page.close()
    second.page.close()
    server.start()
    later.goto(f"{server.url}/dashboard")
    wait_until(lambda: audit._records.store.execute("SELECT count(*) FROM verdicts") == [(2,)])
    assert [(k.link_id, e.annotator, e.verdict) for k, e in audit.verdicts()] == [
        (link_id, "Ana", "wrong")
    ]


def test_letters_of_the_first_release_are_delivered_at_their_own_time(page, audit, server):
    kept, superseded = (link.link_id for link in audit.next_links()[:2])
    audit.judge(superseded, "correct", "Ana")
    page.goto(f"{server.url}/join")
    made, owner = int(time.time() - 3600) * 1000, f'["{audit.identity}","ana"]'
    for link_id in (kept, superseded, "unknown"):
        said = {"verdict": "wrong", "note": "old", "replacement": "X:1", "seconds": 3, "stay": True}
        body = {"link_id": link_id, "request": f"1-2-3-{link_id}", **said}
        letter = json.dumps({"path": "/api/review/verdict", "body": body})
        key = f"outbox {owner} {made} {body['request']}"
        page.evaluate("([key, letter]) => localStorage.setItem(key, letter)", [key, letter])
    Reviewer(page, server.link())
    assert stored(audit) == {kept: ("wrong", "old", "X:1"), superseded: ("correct", "", "")}
    expect(page.locator("#alert")).to_contain_text("An earlier change was refused")


def test_a_full_browser_says_so_and_still_delivers(page, audit, server):
    ana = Reviewer(page, server.link())
    page.evaluate("""() => {
        for (let size = 1 << 22, n = 0; size; n++) {
            try { localStorage.setItem(n, "x".repeat(size)); } catch { size >>= 1; }
        }
    }""")
    server.kill()
    page.keyboard.press("1")
    expect(page.locator("#alert")).to_contain_text("keep this page open")
    server.start()
    ana.settle()
    assert len(stored(audit)) == 1
