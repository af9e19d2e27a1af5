import random
import shutil

import pytest

from entaudit.audit.audit import Audit
from entaudit.errors import UsageError
from entaudit.sampling.settings import Settings
from tests.helpers import audit_of, figures, finish, simulated_links


@pytest.fixture
def old(audit):
    finish(audit)
    return audit


def after(old, rows, name="next", **options):
    return audit_of(old.folder.parent, rows, name=name, after=old.folder, **options)


def corrected(rows, chosen):
    return [{**r, "concept": r["concept"].replace("W", "R")} if chosen(r) else r for r in rows]


def counts(audit):
    release = audit.release
    return release.unchanged, release.relinked, release.added, release.removed


def test_links_are_matched_by_place_and_text_and_not_by_id(old):
    rows = simulated_links()
    rows[0]["concept"] = "R:other"
    rows[1]["text"] += " A sentence more."
    del rows[2:5]
    rows.append({**rows[5], "doc_id": "new"})
    random.Random(0).shuffle(rows)
    new = after(old, [{**row, "id": f"L{number}"} for number, row in enumerate(rows)])
    assert counts(new) == (1495, 1, 2, 4)
    judged_before = {(link.doc_id, link.concept, link.text) for link, _ in old.verdicts()}
    assert {(link.doc_id, link.concept, link.text) for link, _ in new.verdicts()} == {
        (row["doc_id"], row["concept"], row["text"]) for row in rows
    } & judged_before


def test_among_identical_rows_the_one_that_changed_is_told_by_its_id(tmp_path):
    rows = [{"id": i, "mention": "MS", "concept": "W:1"} for i in range(4)]
    old = audit_of(tmp_path, rows)
    old.judge("1", "wrong", "Ana")
    new = after(old, corrected(rows, lambda row: row["id"] == 1))
    assert counts(new) == (3, 1, 0, 0)
    assert new.verdicts() == []


def test_an_unchanged_release_needs_no_verdict(old):
    new = after(old, simulated_links())
    status = new.status()
    assert (status.done, status.judged, status.reused) == (True, 0, old.status().judged)
    assert figures(new)[:3] == pytest.approx(figures(old)[:3])
    assert (status.change.low, status.change.high) == (0, 0)


def test_an_unchanged_release_can_be_tightened(old):
    new = after(old, simulated_links(), settings=Settings(margin=0.045))
    assert new.release.carried
    assert len(finish(new)) > 0
    assert new.status().margin <= 0.045


def test_fixing_the_judged_errors_adds_only_their_share(old):
    errors = {link.link_id for link, entry in old.verdicts() if entry.verdict == "wrong"}
    new = after(old, corrected(simulated_links(), lambda row: row["id"] in errors))
    shutil.rmtree(old.folder)
    new = Audit(new.folder)
    judged, status = finish(new), new.status()
    assert status.done
    assert len(judged) < 60
    assert status.change.estimate == pytest.approx(len(errors) / 1500)
    assert status.low < sum(row["correct"] for row in simulated_links()) / 1500 + 0.02 < status.high
    assert status.estimate < 0.95


def test_links_that_left_are_judged_as_they_were_and_stay_out_of_the_patch(old, tmp_path):
    rows = simulated_links()
    new = after(old, corrected(rows, lambda row: int(row["id"][1:]) % 3 == 0))
    left = [link for link in new.next_links() if link.link_id.startswith("old:")]
    assert left
    assert all(link.concept.startswith("W") and link.text for link in left)
    new.judge(left[0].link_id, "wrong", "Ana", replacement="R:1")
    assert new.write_patch(tmp_path / "patch.csv") == 0
    finish(new)
    gained = sum(not row["correct"] and int(row["id"][1:]) % 3 == 0 for row in rows) / 1500
    assert new.status().change.low <= gained <= new.status().change.high + 1e-12
    new.export_verdicts(tmp_path / "export.csv")
    twin = after(old, corrected(rows, lambda row: int(row["id"][1:]) % 3 == 0), name="twin")
    twin.import_verdicts(tmp_path / "export.csv")
    assert figures(twin) == figures(new)


def test_a_very_different_release_is_sampled_like_a_fresh_audit(old, tmp_path):
    rows = simulated_links(accuracy=0.95, seed=1)
    new, fresh = after(old, rows), audit_of(tmp_path, rows, name="fresh")
    assert not new.release.carried
    assert len(finish(new)) <= len(finish(fresh))
    assert figures(new)[:3] == figures(fresh)[:3]
    assert new.status().change.estimate == pytest.approx(
        new.status().estimate - old.status().estimate
    )


def test_the_papers_interval_is_not_carried_over(tmp_path):
    old = audit_of(tmp_path, simulated_links(), settings=Settings(design="paper", margin=0.1))
    finish(old)
    assert not after(old, simulated_links()[5:]).release.carried


def test_reaudits_chain_and_extend(old):
    second = after(old, simulated_links()[20:])
    finish(second)
    third = after(second, simulated_links()[40:], name="third")
    finish(third)
    assert third.release.earlier.estimate == second.status().estimate
    third.extend(0.015)
    finish(third)
    assert third.status().margin <= 0.015


@pytest.mark.parametrize("moved", [False, True], ids=["carried", "disturbed"])
def test_a_carried_estimate_extends_a_stratum_and_splits_its_errors(old, moved):
    rows = corrected(simulated_links(), lambda row: int(row["id"][1:]) % 4 == 0)
    if moved:
        rows[1]["label"] = {"Gene": "Disease", "Disease": "Gene"}[rows[1]["label"]]
    new = after(old, rows)
    finish(new)
    assert new.release.carried
    new.extend(0.04, "Gene")
    more = finish(new)
    state = new.state()
    [gene] = [stratum for stratum in state.status.strata if stratum.name == "Gene"]
    right = [row["concept"][0] == "R" for row in rows if row["label"] == "Gene"]
    assert len(more) > 20
    assert sum(link.label == "Gene" for link in more) > 0.8 * len(more)
    assert gene.low < sum(right) / len(right) < gene.high
    assert (gene.margin <= 0.04, state.status.margin <= 0.05, state.status.done) == (True,) * 3
    assert state.kinds["wrong"].estimate == pytest.approx(1 - state.status.estimate)
    assert state.kinds["too_general"].estimate == 0


def test_another_confidence_is_refused(old):
    with pytest.raises(UsageError, match=r"`confidence` 0\.95"):
        after(old, simulated_links(), settings=Settings(confidence=0.99))


def test_the_earlier_audits_rulings_stay_its_own(old):
    right = [link.link_id for link, entry in old.verdicts() if entry.verdict == "correct"]
    old.judge(right[0], "correct", "Lee", decision=True)
    new = after(old, simulated_links())
    new.judge(right[1], "correct", "Ben")
    assert (new.state().decisions.total, new.status().caveat) == (0, None)
    new.judge(right[2], "wrong", "Lee", decision=True)
    assert new.state().decisions.overruled == 1
