"""White space at the edge of a span keeps no two files apart, in any command."""

import numpy as np
import pytest

import entaudit
from entaudit.corpus.snapshot.folder import temporary_snapshot
from entaudit.corpus.source import Source
from entaudit.hints.second import Accord, agreement_hint
from entaudit.hints.spec import Hints
from entaudit.progress import silent
from tests.helpers import write_csv
from tests.passages import write_jsonl

TEXT = "Süß:  high fever\xa0\n, today"
WORDS = (6, 16)
# The last takes in a comma, and so is another span.
SPANS = [WORDS, (5, 16), (4, 16), (6, 17), (4, 18), (6, 19)]
SAME = len(SPANS) - 1


def rows_of(spans, concept):
    return [
        {"doc_id": f"d{n}", "start": start, "end": end, "mention": TEXT[start:end].strip()}
        | {"concept": concept}
        for n, (start, end) in enumerate(spans)
    ]


def write(path, shape, spans, concept="X:1"):
    rows = rows_of(spans, concept)
    if shape == "documents":
        records = [
            {"id": row["doc_id"], "text": TEXT}
            | {"spans": [{name: row[name] for name in ("start", "end", "concept")}]}
            for row in rows
        ]
        return write_jsonl(path.with_suffix(".jsonl"), records)
    if shape == "sentences":
        rows = [row | {"text": TEXT} for row in rows]
    return write_csv(path.with_suffix(".csv"), rows)


@pytest.mark.parametrize("padded", ["ours", "theirs"])
@pytest.mark.parametrize(
    "shapes", [("documents", "offsets"), ("offsets", "documents"), ("sentences",) * 2], ids=str
)
def test_every_command_matches_the_same_spans(tmp_path, shapes, padded):
    spans = {"ours": [WORDS] * len(SPANS), "theirs": [WORDS] * len(SPANS), padded: SPANS}
    ours = write(tmp_path / "ours", shapes[0], spans["ours"])
    theirs = write(tmp_path / "theirs", shapes[1], spans["theirs"], concept="X:2")
    assert entaudit.score_corpora(theirs, ours).mentions.correct == SAME
    options = {"versus": theirs, "hints": Hints(known=theirs)}
    with entaudit.create_audit(tmp_path / "a", ours, **options) as audit:
        assert (audit.hinted["known"], audit.status().versus.relinked) == (SAME, SAME)
    with temporary_snapshot(Source([ours]), silent) as snapshot:
        hint = agreement_hint(snapshot, Source([theirs]), np.arange(len(SPANS)), silent)
    assert list(hint.values).count(Accord.OTHER_CONCEPT) == SAME


@pytest.mark.parametrize("shape", ["documents", "sentences"])
def test_a_link_whose_span_is_only_trimmed_is_unchanged(tmp_path, shape):
    entaudit.create_audit(tmp_path / "old", write(tmp_path / "a", shape, SPANS)).close()
    trimmed = write(tmp_path / "b", shape, [WORDS] * len(SPANS))
    with entaudit.create_audit(tmp_path / "new", trimmed, after=tmp_path / "old") as audit:
        assert (audit.release.unchanged, audit.release.added) == (SAME, 1)


@pytest.mark.parametrize(
    ("shape", "own", "known"),
    [("documents", [WORDS] * len(SPANS), SAME), ("sentences", SPANS, len(SPANS))],
)
def test_a_table_of_verdicts_may_have_padded_offsets(tmp_path, shape, own, known):
    rows = [row | {"verdict": "correct", "mention": ""} for row in rows_of(SPANS, "X:1")]
    hints = Hints(known=write_csv(tmp_path / "verdicts.csv", rows))
    corpus = write(tmp_path / "ours", shape, own)
    with entaudit.create_audit(tmp_path / "a", corpus, hints=hints) as audit:
        assert audit.hinted["known"] == known
