"""A small simulated output with its gold, and an expert who answers from gold."""

import json
import random

import entaudit
from entaudit.scoring.gold import gold_in_passages
from entaudit.scoring.matcher import match, same_concept

FORMS = [
    ("renal failure", "Disease", "D:1"),
    ("fever", "Disease", "D:2"),
    ("aspirin", "Drug", "C:1"),
    ("folic acid", "Drug", "C:2"),
]


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def simulated_output(folder, documents=60, errors=0.25, concepts=True):
    """The predictions and the gold. Every sentence begins outside the Basic Multilingual Plane."""
    rng, sides = random.Random(1), ([], [])
    for number in range(documents):
        text, ours, gold = "", [], []
        for sentence in range(3):
            text += f"Case 𝛂😀 {number}-{sentence} had"
            for words, label, concept in rng.sample(FORMS, rng.choice((0, 1, 1, 2))):
                start, text = len(text) + 1, f"{text} {words} and"
                span = {"start": start, "end": start + len(words), "label": label}
                gold.append(span := span | ({"concept": concept} if concepts else {}))
                faults = [
                    [],
                    [span | {"end": span["end"] + 4}],
                    [span | {"label": "Drug" if label == "Disease" else "Disease"}],
                    [span | ({"concept": "D:9"} if concepts else {})],
                    [span, span | {"start": start - 4, "end": start - 1}],
                ]
                ours += rng.choice(faults) if rng.random() < errors else [span]
            text += " rest. "
        for side, spans in zip(sides, (ours, gold), strict=True):
            spans = [span | {"text": text[span["start"] : span["end"]]} for span in spans]
            side.append({"id": f"doc{number}", "text": text, "spans": spans})
    return [
        write_jsonl(folder / n, s) for n, s in zip(("ours.jsonl", "gold.jsonl"), sides, strict=True)
    ]


class Expert:
    def __init__(self, audit, gold):
        self.audit = audit
        self._gold = gold_in_passages(audit._records.passages, gold).mentions

    def version(self, passage, named=True):
        """The passage's gold mentions, each with the passage's own that it stands for."""
        gold = [
            entaudit.JudgedMention(
                tuple((a - passage.start, b - passage.start) for a, b in m.spans),
                m.label,
                concept=m.concept,
            )
            for m in self._gold.get(passage.position, ())
        ]
        version = []
        for right, own, _ in match(gold, passage.mentions):
            if right:
                same = own and (same_concept(right, own) or not (right.concept or own.concept))
                verdict = entaudit.Verdict("wrong" if own and not same else "correct")
                unlinked = "NIL" * self.audit._records.linked
                name = "" if same else (right.concept * named if right.concept else unlinked)
                said = (right.spans, right.label, own and own.given, verdict, name)
                version.append(entaudit.JudgedMention(*said))
        return version

    def finish(self, annotator="Ana", named=True, **more):
        while waiting := self.audit.next_passages(annotator=annotator):
            for passage in waiting:
                self.audit.judge(
                    passage.passage_id, self.version(passage, named), annotator, **more
                )
