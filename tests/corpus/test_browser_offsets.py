"""Offsets as annotation tools count them, and spans that take in white space."""

import json
import random

import pytest

from tests.corpus.corpora import highlighted, read, write
from tests.corpus.tool_corpora import jsonl, mentions

# Each piece of text, and its length in UTF-16 units and in grapheme clusters.
GAPS = {" ": (1, 1), ", ": (2, 2), "\r\n": (2, 1), " 😀 ": (4, 3), " 👍🏽 ": (6, 3), " 🇮🇹 ": (6, 3)}
WORDS = {"flu": (3, 3), "fever": (5, 5), "of": (2, 2), "cafe\u0301": (5, 4), "दिल": (3, 2)}
LENGTHS = {
    "characters": len,
    "units": lambda piece: (GAPS | WORDS)[piece][0],
    "graphemes": lambda piece: (GAPS | WORDS)[piece][1],
    "characters without CR": lambda piece: len(piece) - piece.count("\r"),
    "units without CR": lambda piece: (GAPS | WORDS)[piece][0] - piece.count("\r"),
}


@pytest.mark.parametrize("counting", LENGTHS)
@pytest.mark.parametrize("seed", range(3))
def test_a_file_s_offsets_mark_the_words_that_were_selected(tmp_path, counting, seed):
    rng, length = random.Random(seed), LENGTHS[counting]
    lines, expected = [], []
    for number in range(150):
        pieces = [p for _ in range(8) for p in (rng.choice([*WORDS]), rng.choice([*GAPS]))]
        at = rng.randrange(0, len(pieces), 2)
        start, true_start = sum(map(length, pieces[:at])), len("".join(pieces[:at]))
        span = [start, start + length(pieces[at]), "X:1"]
        lines.append({"id": number, "text": "".join(pieces), "label": [span]})
        expected.append((pieces[at], true_start))
    found = mentions(jsonl(tmp_path / "a.jsonl", lines))
    assert [(m.mention, m.spans[0][0]) for m in found] == expected


@pytest.mark.parametrize(
    "spans", [[[8, 11, "X:1"]], [{"start": 8, "end": 11, "text": "flu", "label": "X:1"}]]
)
def test_one_text_with_crlf_is_mended_and_counted(tmp_path, spans):
    path = jsonl(tmp_path / "a.jsonl", [{"text": "Hot\r\nWet\r\nflu now", "label": spans}])
    summary, (link,) = read(path)
    assert (link.mention, link.spans, highlighted(link)) == ("flu", ((10, 13),), ["flu"])
    assert summary.repaired == {"carriage returns not counted": 1}


def test_part_of_a_word_stays_where_the_file_counts_characters(tmp_path):
    plain = {"text": "a\r\nb\r\nc\r\nflu now", "label": [[9, 12, "X:1"]]}
    # Three characters on, this span would be the whole word "no".
    partial = {"text": "a\r\nb\r\nc\r\nIL2 no", "label": [[10, 12, "X:2"]]}
    found = mentions(jsonl(tmp_path / "a.jsonl", [partial, plain, plain]))
    assert [m.mention for m in found] == ["L2", "flu", "flu"]


TEXT = "Flu and gout eased."
PADDED = {
    "a.jsonl": json.dumps({"id": 1, "text": TEXT, "label": [[0, 4, "D"], [7, 12, "D"]]}),
    "a.pubtator": f"1|t|{TEXT}\n1\t0\t4\tFlu \tD\t\n1\t7\t12\tgout\tD\t\n",
}


@pytest.mark.parametrize("name", PADDED)
def test_white_space_at_a_span_s_edge_changes_no_score(tmp_path, cli, name):
    gold = write(tmp_path / name, PADDED[name])
    exact = {"id": 1, "text": TEXT, "label": [[0, 3, "D"], [8, 12, "D"], [13, 18, "D"]]}
    predicted = jsonl(tmp_path / "predicted.jsonl", [exact])
    for command in ["score"], ["ner", "score"]:
        result = json.loads(cli(*command, gold, predicted, "--json").out)
        assert (result["correct"], result["f1"]) == (2, pytest.approx(0.8))
