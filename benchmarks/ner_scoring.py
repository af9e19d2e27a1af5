"""Score a million simulated tokens with entaudit and with seqeval, and compare CPU times."""

import random
import sys
import time

from seqeval import metrics
from seqeval.scheme import IOB2

from entaudit.ner import score_tags

TARGET = 3


def simulate(tokens):
    """A sixth of the tokens lie in mentions, as in CoNLL. One predicted tag in 20 is redrawn."""
    rng = random.Random(1)
    kinds = ["PER", "LOC", "ORG", "MISC"]
    tags = ["O", *(f"{prefix}-{kind}" for prefix in "BI" for kind in kinds)]
    gold = []
    for _ in range(tokens // 20):
        sentence = []
        while len(sentence) < 20:
            kind = rng.choice(kinds)
            mention = [f"B-{kind}"] + [f"I-{kind}"] * rng.randint(0, 1)
            sentence += mention if rng.random() < 0.12 else ["O"]
        gold.append(sentence[:20])
    return gold, [[rng.choice(tags) if rng.random() < 0.05 else t for t in s] for s in gold]


def timed(score, *tags, **options):
    start = time.process_time()
    return score(*tags, **options), time.process_time() - start


def main():
    tags = simulate(1_000_000)
    passed = True
    for name, mode in [("conlleval", {}), ("strict", {"mode": "strict", "scheme": IOB2})]:
        ours, seconds = timed(score_tags, *tags, strict=bool(mode))
        theirs, their_seconds = timed(metrics.f1_score, *tags, **mode)
        _, report_seconds = timed(metrics.classification_report, *tags, **mode)
        print(
            f"{name}: entaudit {seconds:.2f} s (F1 {ours.f1:.6f}); "
            f"seqeval f1_score {their_seconds:.2f} s (F1 {theirs:.6f}), "
            f"{their_seconds / seconds:.1f}×; "
            f"classification_report {report_seconds:.2f} s, {report_seconds / seconds:.1f}×"
        )
        passed &= abs(ours.f1 - theirs) < 1e-9 and their_seconds / seconds >= TARGET
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
