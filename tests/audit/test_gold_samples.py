"""`score` on the sample that a recall audit exports gives what the audit's `status` gives."""

import json
import random
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import entaudit
from entaudit import JudgedMention, Reading, Settings, Verdict
from tests.helpers import read_jsonl
from tests.passages import Expert, simulated_output, write_jsonl

FIGURES = ("precision", "recall", "f1")
LABELS = ("Disease", "Drug", "cell_line", "CellLine")


def random_output(path, rng):
    """A small simulated output. Some mentions have no concept, and a tagger's have none."""
    linked, records = rng.random() < 0.8, []
    for number in range(rng.randint(1, 60)):
        text, spans = "", []
        for _ in range(rng.randint(1, 3)):
            text += "Then"
            for _ in range(rng.randint(2, 6)):
                start, text = len(text) + 1, f"{text} word{rng.randrange(30)}"
                if rng.random() < 0.25 or not (records or spans):
                    span = {"start": start, "end": len(text), "label": rng.choice(LABELS)}
                    if linked and rng.random() < 0.9:
                        span["concept"] = rng.choice(("X:0", "X:1", "X:2", "X:3|X:9"))
                    spans.append(span)
            text += " ended. "
        records.append({"id": f"d{number}", "text": text, "spans": spans})
    return write_jsonl(path, records)


def random_version(passage, rng, linked):
    """What an annotator might say: every kind of edit, with a concept named or not."""
    names = ("", "", "X:9", "X:1", "NIL") if linked else ("",)
    version = []
    for mention in passage.mentions:
        ((start, end),) = mention.spans
        edits = [
            [],
            [replace(mention, spans=((start, end - 1),))],
            [replace(mention, label=rng.choice(LABELS))],
        ]
        if linked:
            edits.append([replace(mention, verdict=Verdict.WRONG, replacement=rng.choice(names))])
            edits.append([replace(mention, verdict=Verdict.TOO_GENERAL)])
        version += rng.choice(edits) if rng.random() < 0.3 else [mention]
    if rng.random() < 0.2:
        version.append(JudgedMention(((0, 4),), rng.choice(LABELS), replacement=rng.choice(names)))
    return version


def estimates(scores):
    return [getattr(scores, name).estimate for name in FIGURES]


def figures(counts):
    return [getattr(counts, name) for name in FIGURES]


@pytest.mark.parametrize("seed", range(12))
def test_status_equals_score_on_the_sample_of_a_random_audit(tmp_path, seed):
    rng = random.Random(seed)
    output = random_output(tmp_path / "output.jsonl", rng)
    reading = Reading(rng.choice(("sentence", "document")), LABELS)
    settings = Settings(margin=0.12, confidence=rng.choice((0.9, 0.95)), seed=seed)
    with entaudit.create_audit(tmp_path / "a", output, settings, recall=reading) as audit:
        linked = audit.status().linked
        # Some stop early, and the first batch reaches beyond the rounds that count.
        for round_ in range(rng.choice((1, 99))):
            waiting = audit.next_passages(batch=round_ == 0)
            for passage in waiting[: len(audit.next_passages()) + 5]:
                audit.judge(passage.passage_id, random_version(passage, rng, linked), "Ana")
        status = audit.status()
        sample = audit.export_gold(tmp_path / rng.choice(("g.jsonl", "g.json")))
    score = entaudit.score_corpora(sample.gold, sample.predicted)
    assert score.documents == status.counted
    assert figures(score) == pytest.approx(estimates(status))
    assert figures(score.mentions) == pytest.approx(estimates(status.mentions))
    for label, scores in status.labels.items():
        found = figures(score.labels[label]) if label in score.labels else [None] * 3
        assert found == pytest.approx(estimates(scores))
    for name, bounds in score.intervals().items():
        figure = getattr(status, name)
        if figure.estimate is not None:
            assert bounds == pytest.approx((figure.low, figure.high))


@pytest.fixture(scope="module")
def unnamed(tmp_path_factory):
    """A finished audit in which nobody named a concept: its folder, status and sample."""
    folder = tmp_path_factory.mktemp("unnamed")
    output, gold = simulated_output(folder)
    with entaudit.create_audit(folder / "a", output, Settings(margin=0.12), recall=True) as audit:
        Expert(audit, gold).finish(named=False)
        return folder / "a", audit.status(), audit.export_gold(folder / "g.jsonl")


def test_an_unnamed_error_is_still_an_error(unnamed, cli):
    _, status, sample = unnamed
    fields = json.loads(cli("score", sample.gold, sample.predicted, "--json").out)
    assert status.counted < fields["sample"]["passages"] == status.passages
    assert fields["gold_facts"]["unnamed"] == sample.unnamed > 0
    assert fields["recall"] == pytest.approx(status.estimate)
    assert fields["intervals"]["recall"] == pytest.approx({"low": status.low, "high": status.high})
    assert "weighted estimates" in cli("score", sample.gold, sample.predicted).out


def test_one_label_of_a_sample_has_the_audit_s_interval(unnamed):
    _, status, sample = unnamed
    score = entaudit.score_corpora(sample.gold, sample.predicted, labels=["Drug"])
    recall = status.labels["Drug"].recall
    assert (score.recall, *score.intervals()["recall"]) == pytest.approx(
        (recall.estimate, recall.low, recall.high)
    )


def test_a_sample_may_be_shuffled_and_compared_with_another_output(unnamed, tmp_path):
    _, status, sample = unnamed
    shuffled = write_jsonl(tmp_path / "g.jsonl", read_jsonl(Path(sample.gold))[::-1])
    records = read_jsonl(Path(sample.predicted))
    texts = [{"doc_id": r["doc_id"], "text": r["text"], "spans": []} for r in records]
    nothing = write_jsonl(tmp_path / "nothing.jsonl", texts)
    score = entaudit.score_corpora(shuffled, sample.predicted, against=nothing)
    paired = score.paired_test()
    assert paired.low < paired.difference == pytest.approx(status.f1.estimate)
    with pytest.raises(entaudit.EntauditError, match="predictions lack 1 passage"):
        entaudit.score_corpora(shuffled, write_jsonl(tmp_path / "short.jsonl", texts[1:]))


def test_a_sample_without_its_undecided_passages_gives_no_figure_for_the_corpus(
    unnamed, tmp_path, cli
):
    with entaudit.Audit(shutil.copytree(unnamed[0], tmp_path / "a")) as audit:
        # The same counts either way, so that the rounds stay as they were.
        passage = next(p for p, entry in audit.verdicts() if entry.mentions and not p.mentions)
        (missed, *others) = next(e for p, e in audit.verdicts() if p == passage).mentions
        audit.judge(passage.passage_id, [replace(missed, spans=((0, 4),)), *others], "Bo")
        sample = audit.export_gold(tmp_path / "g.jsonl")
    refused = cli("score", sample.gold, sample.predicted)
    assert (sample.undecided, refused.code) == (1, 1)
    assert "lacks 1 of its" in refused.err
    assert "--unweighted" in refused.err
    plain = json.loads(cli("score", sample.gold, sample.predicted, "--unweighted", "--json").out)
    assert plain["gold"] == sum(len(record["spans"]) for record in read_jsonl(Path(sample.gold)))


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"weight": "heavy"}, "damaged"),
        ({"weight": -1}, "neither 0 nor at least 1"),
        ({"sample": None}, "another export"),
    ],
)
def test_a_damaged_sample_is_refused_with_its_line(unnamed, tmp_path, change, why):
    sample = unnamed[2]
    records = read_jsonl(Path(sample.gold))
    records[1] |= change
    with pytest.raises(entaudit.InputError, match=why) as refusal:
        entaudit.score_corpora(write_jsonl(tmp_path / "g.jsonl", records), sample.predicted)
    assert refusal.value.line == 2


def test_a_sample_whose_first_weight_is_lost_is_not_taken_for_a_plain_corpus(unnamed, tmp_path):
    records = read_jsonl(Path(unnamed[2].gold))
    del records[0]["weight"]
    with pytest.raises(entaudit.InputError, match="lacks 'weight'"):
        entaudit.score_corpora(write_jsonl(tmp_path / "g.jsonl", records), unnamed[2].predicted)


def test_a_sample_from_0_2_0_is_weighted_and_keeps_its_errors(tmp_path, cli):
    shutil.unpack_archive(Path(__file__).parent / "stored" / "release-0.2.0.tar.xz", tmp_path)
    gold, predicted = tmp_path / "recall-gold.jsonl", tmp_path / "recall-gold.predicted.jsonl"
    with entaudit.Audit(tmp_path / "recall-unnamed") as audit:
        expected = estimates(audit.status())
    assert figures(entaudit.score_corpora(gold, predicted)) == pytest.approx(expected)
    assert "An earlier release exported this sample" in cli("score", gold, predicted).out
