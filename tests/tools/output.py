"""A small linker's output with all that a tool in a browser might shift or lose."""

import entaudit
from tests.passages import write_jsonl

TEXTS = {
    "astral": "😀𝛂 Fever and 𝛃-renal failure after aspirin.",
    "lines": "Seen\r\ntoday:\r\n\r\n<i>gout</i> & a  dry\ncough",
    "gap": "Breast and ovarian cancer, but no rash.",
    "none": "Nothing was found here.",
}
# Each mention's document, pieces, label and concept.
MENTIONS = [
    ("astral", ["Fever"], "Disease", "D:2"),
    ("astral", ["𝛃-renal failure"], "Disease", "D:1"),
    ("astral", ["failure"], "Sign & <symptom>", "D:3"),
    ("lines", ["gout"], "Disease", "D:4"),
    ("lines", ["dry\ncough"], "Sign & <symptom>", "D:5"),
    ("gap", ["Breast", "cancer"], "Disease", "D:6"),
    ("gap", ["ovarian cancer"], "Disease", "D:7"),
    ("gap", ["rash"], "Sign & <symptom>", None),
]


def place(document, words):
    start = TEXTS[document].index(words)
    return start, start + len(words)


def audit_of_output(folder, concepts=True):
    """An audit that asks for all four texts, each as one passage."""
    records = {name: {"id": name, "text": text, "spans": []} for name, text in TEXTS.items()}
    for document, pieces, label, concept in MENTIONS:
        places = [place(document, piece) for piece in pieces]
        span = {"span": [{"start": start, "end": end} for start, end in places], "label": label}
        if concepts and concept:
            span["concept"] = concept
        records[document]["spans"].append(span)
    names = folder / "names.csv"
    names.write_text("id,name\nD:2,pyrexia\n")
    return entaudit.create_audit(
        folder / "audit",
        write_jsonl(folder / "output.jsonl", records.values()),
        entaudit.Settings(margin=0.01),
        recall=entaudit.Reading("document", ["Disease", "Sign & <symptom>", "Drug"]),
        concepts=[names] if concepts else [],
    )
