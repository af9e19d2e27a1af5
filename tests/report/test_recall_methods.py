"""The methods paragraph of a recall audit says only what happened."""

import entaudit
from entaudit import Settings
from entaudit.report.recall import methods, sections
from tests.passages import Expert, simulated_output


def test_it_follows_the_audit_from_its_start_to_its_end(tmp_path):
    output, gold = simulated_output(tmp_path)
    with entaudit.create_audit(tmp_path / "a", output, Settings(margin=0.1), recall=True) as audit:
        fresh, expert = methods(audit.state()), Expert(audit, gold)
        for passage in audit.next_passages():
            audit.judge(passage.passage_id, expert.version(passage), "Ana")
        begun = methods(audit.state())
        expert.finish()
        state = audit.state()
    assert "We began to audit" in fresh
    assert "No passage has been read yet" in fresh
    assert not any(word in fresh for word in ("annotator", "rounds", "weighted", "beta"))
    assert "1 annotator read 30 passages" in begun
    assert "rounds" not in begun
    assert methods(state).startswith("We audited")
    assert f"over {len(state.history)} rounds" in methods(state)
    assert list(sections(state))[:3] == [
        "Precision, recall and F1",
        "Where the loss lies",
        "Methods",
    ]


def test_a_corpus_that_was_read_whole_was_not_sampled(tmp_path):
    output, gold = simulated_output(tmp_path, documents=5)
    with entaudit.create_audit(tmp_path / "a", output, recall=True) as audit:
        Expert(audit, gold).finish()
        text = methods(audit.state())
    assert "Every passage was read" in text
    assert not any(word in text for word in ("random sample", "weighted", "interval"))
