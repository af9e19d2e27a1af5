import itertools
import json
import random
import subprocess
import sys

import numpy as np
import pytest

from entaudit.corpus.tags import detect_scheme, find_mentions, spell, well_formed
from entaudit.errors import EntauditError, UsageError
from entaudit.ner import Scheme, compare, score_tags


def random_tags(prefixes, count, seed):
    """Gold of any shape, and predictions that differ from it here and there."""
    rng = random.Random(seed)
    tags = ["O", "O", *(f"{prefix}-{kind}" for prefix in prefixes for kind in ("X", "Y-Z"))]
    gold = [rng.choices(tags, k=rng.randint(1, 12)) for _ in range(count)]
    return gold, [[rng.choice(tags) if rng.random() < 0.2 else t for t in s] for s in gold]


def columns(*sentences):
    return "\n".join("".join(f"w{at} {t}\n" for at, t in enumerate(s.split())) for s in sentences)


@pytest.mark.parametrize(
    ("prefixes", "strict"), [("BI", None), ("BIES", None), ("BI", "IOB2"), ("BIES", "IOBES")]
)
def test_agrees_with_seqeval(prefixes, strict):
    metrics = pytest.importorskip("seqeval.metrics")
    schemes = pytest.importorskip("seqeval.scheme")
    gold, predicted = random_tags(prefixes, 3000, seed=1)
    mode = {"mode": "strict", "scheme": getattr(schemes, strict)} if strict else {}
    theirs = metrics.classification_report(gold, predicted, output_dict=True, **mode)
    ours = score_tags(gold, predicted, strict=bool(strict))
    assert set(ours.types) == {"X", "Y-Z"}
    for name, counts in {**ours.types, "micro avg": ours}.items():
        expected = [theirs[name][key] for key in ("precision", "recall", "f1-score", "support")]
        assert [counts.precision, counts.recall, counts.f1, counts.gold] == pytest.approx(expected)


def seqscore_mentions(encoding, tags):
    return [(m.span.start, m.span.end, m.type) for m in encoding.decode_labels(tags)]


@pytest.mark.parametrize(
    ("name", "scheme", "repair"),
    [
        ("BIO", Scheme.BIO, "conlleval"),
        ("BIO", Scheme.BIO, "discard"),
        ("IOB", Scheme.IOB1, "conlleval"),
    ],
)
def test_repairs_agree_with_seqscore(name, scheme, repair):
    encoding = pytest.importorskip("seqscore.encoding").get_encoding(name)
    gold, predicted = random_tags("BI", 3000, seed=2)
    truth, guess = (
        {
            (n, m)
            for n, s in enumerate(side)
            for m in seqscore_mentions(encoding, encoding.repair_labels(s, repair))
        }
        for side in (gold, predicted)
    )
    ours = score_tags(gold, predicted, strict=repair == "discard", scheme=scheme)
    assert (ours.correct, ours.predicted, ours.gold) == (len(truth & guess), len(guess), len(truth))


@pytest.mark.parametrize(
    ("name", "scheme"), [("BIO", Scheme.BIO), ("IOB", Scheme.IOB1), ("BIOES", Scheme.BIOES)]
)
def test_every_scheme_is_spelt_read_and_detected_as_seqscore_reads_it(name, scheme):
    encoding = pytest.importorskip("seqscore.encoding").get_encoding(name)
    spelt = []
    for tags in random_tags("BIES", 2000, seed=3)[0]:
        mentions = find_mentions(tags)
        spelt.append(spell(mentions, len(tags), scheme))
        assert seqscore_mentions(encoding, spelt[-1]) == mentions
        assert well_formed(spelt[-1], find_mentions(spelt[-1]), scheme) == mentions
    assert detect_scheme(spelt) is scheme


@pytest.mark.parametrize(
    ("gold", "predicted", "flags", "f1"),
    [
        (["B-Gene I-Gene O B-Drug"], ["I-Gene I-Gene O B-Drug"], [], 1),
        (["B-Gene I-Gene O B-Drug"], ["I-Gene I-Gene O B-Drug"], ["--strict"], 2 / 3),
        (["B-X I-X"], ["I-X I-X"], ["--strict"], 0),
        (["B-X E-X B-X E-X"], ["B-X I-X I-X E-X"], [], 0),
        (["B-X O", "O O"], ["O O", "B-X O"], [], 0),
        (["O O"], ["O O"], [], 0),
        (["I-X I-X B-X O I-Y"], ["B-X I-X B-X O B-Y"], ["--strict"], 1),
        (["B-X E-X S-Y"], ["B-X I-X B-Y"], ["--strict"], 1),
        (["B-X E-X S-Y"], ["B-X I-X B-Y"], ["--strict", "--scheme", "bioes"], 0),
        (["B-X L-X U-Y"], ["B-X E-X S-Y"], ["--strict"], 1),
    ],
)
def test_worked_cases(cli, write, gold, predicted, flags, f1):
    files = write("gold.txt", columns(*gold)), write("predicted.txt", columns(*predicted))
    assert json.loads(cli("ner", "score", *files, *flags, "--json").out)["f1"] == pytest.approx(f1)


def test_mode_repairs_and_paired_test_are_printed(cli, write):
    gold, predicted = (
        write("g.txt", columns("B-X I-X O B-Y")),
        write("p.txt", columns("I-X I-X O O")),
    )
    out = cli("ner", "score", gold, predicted, "--against", gold).out
    assert "Mode: conlleval. Repairs: 1 in the predictions" in out
    assert "(F1 1.0000): -0.3333" in out


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        (columns("O", "O O"), "line 3: sentence 2 has 2 tokens, but 3 in"),
        ("w0 O\n\nw0 O\nother O\nw2 O\n", "line 4: sentence 2 has 'other' where"),
        (columns("O"), "has 1 sentences, but"),
        (columns("O", "O PER O"), "line 4: 'PER' is not a tag"),
    ],
)
def test_files_that_do_not_line_up_are_refused(cli, write, predicted, message):
    result = cli("ner", "score", write("g.txt", columns("O", "O O O")), write("p.txt", predicted))
    assert result.code == 1
    assert message in result.err


def test_lists_that_do_not_line_up_are_refused():
    with pytest.raises(EntauditError, match="sentence 1 has 2 gold tags but 1"):
        score_tags([["O", "O"]], [["O"]])
    with pytest.raises(UsageError, match="same gold"):
        compare(score_tags([["O"]], [["O"]]), score_tags([["B-X"]], [["O"]]))


def test_on_many_sentences_the_interval_matches_resampling_them_one_by_one():
    score = score_tags(*random_tags("BI", 1000, seed=4))
    picks = np.random.default_rng(0).integers(1000, size=(2000, 1000))
    correct, predicted, gold = score.sentences[picks].sum(axis=1).T
    expected = np.quantile(2 * correct / (predicted + gold), [0.025, 0.975])
    assert score.interval() == pytest.approx(expected, abs=0.004)


def test_p_value_matches_enumeration_of_every_swap():
    gold, first = random_tags("BI", 8, seed=5)
    second = [["O"] * len(tags) if number % 2 else tags for number, tags in enumerate(gold)]

    def gap(swaps):
        pairs = [
            (b, a) if swap else (a, b) for a, b, swap in zip(first, second, swaps, strict=True)
        ]
        one, other = zip(*pairs, strict=True)
        return abs(score_tags(gold, one).f1 - score_tags(gold, other).f1)

    gaps = [gap(swaps) for swaps in itertools.product([False, True], repeat=8)]
    exact = np.mean([value >= gaps[0] - 1e-12 for value in gaps])
    assert 0.05 < exact < 0.95
    paired = compare(score_tags(gold, first), score_tags(gold, second))
    assert paired.p_value == pytest.approx(exact, abs=0.02)


def test_a_system_does_not_differ_from_itself():
    score = score_tags(*random_tags("BI", 50, seed=6))
    paired = compare(score, score)
    assert (paired.difference, paired.p_value) == (0, 1)
    assert paired.low == pytest.approx(-paired.high)


def test_without_pytorch_scoring_works_and_training_names_the_extra(corpus, tmp_path):
    def run(*arguments):
        code = "import sys; sys.modules['torch'] = None; from entaudit.cli.app import main; main()"
        command = [sys.executable, "-c", code, "ner", *arguments]
        return subprocess.run(command, capture_output=True, text=True)

    assert json.loads(run("score", corpus.test, corpus.test, "--json").stdout)["f1"] == 1
    refused = run("train", corpus.train, "--dev", corpus.dev, "-o", tmp_path / "model")
    assert refused.returncode == 1
    assert 'pip install ".[ner]"' in refused.stderr
    assert "Traceback" not in refused.stderr
