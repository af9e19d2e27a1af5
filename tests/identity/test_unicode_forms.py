"""Offsets that were counted in NFC on one side, and in NFD on the other."""

import json
import unicodedata

import pytest

from tests.helpers import write_csv

TEXT = "Fever in Sjögren syndrome and gout"
ACCENTED = {"Fever": "X:1", "Sjögren syndrome": "X:2", "gout": "X:3"}
PLAIN = {"Fever": "X:1", "gout": "X:3"}


def links_in(form, concepts):
    text = unicodedata.normalize(form, TEXT)
    mentions = {unicodedata.normalize(form, mention): id_ for mention, id_ in concepts.items()}
    return text, [
        {"start": text.index(m), "end": text.index(m) + len(m), "mention": m, "concept": id_}
        for m, id_ in mentions.items()
    ]


def with_text(path, form, concepts):
    text, links = links_in(form, concepts)
    spans = [{"start": k["start"], "end": k["end"], "kb_id": k["concept"]} for k in links]
    record = {"id": "d", "text": text, "spans": [span | {"label": "Disease"} for span in spans]}
    path.with_suffix(".jsonl").write_text(json.dumps(record))
    return path.with_suffix(".jsonl")


def without_text(path, form, concepts):
    _, links = links_in(form, concepts)
    return write_csv(path.with_suffix(".csv"), [{"doc_id": "d"} | link for link in links])


def run(cli, tmp_path, command, ours, theirs):
    if command == "score":
        return cli("score", theirs, ours, "--json")
    return cli("new", tmp_path / "audit", ours, command, theirs)


@pytest.mark.parametrize("command", ["score", "--versus", "--known", "--second"])
@pytest.mark.parametrize(
    ("our_kind", "their_kind", "forms", "concepts"),
    [
        (with_text, with_text, ("NFC", "NFD"), PLAIN),
        (with_text, without_text, ("NFD", "NFC"), PLAIN),
        (without_text, with_text, ("NFD", "NFC"), ACCENTED),
        (without_text, without_text, ("NFC", "NFD"), ACCENTED),
    ],
)
def test_the_message_names_the_cause(cli, tmp_path, command, our_kind, their_kind, forms, concepts):
    ours = our_kind(tmp_path / "ours", forms[0], concepts)
    theirs = their_kind(tmp_path / "theirs", forms[1], concepts)
    result = run(cli, tmp_path, command, ours, theirs)
    assert result.code
    assert "Unicode normalisation" in " ".join(result.err.split())


@pytest.mark.parametrize(("text_form", "mention_form"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_a_mention_in_another_form_is_matched_if_its_offsets_fit(
    cli, tmp_path, text_form, mention_form
):
    ours = with_text(tmp_path / "ours", text_form, ACCENTED)
    _, links = links_in(text_form, ACCENTED | {"gout": "X:4"})
    rows = [
        link | {"doc_id": "d", "mention": unicodedata.normalize(mention_form, link["mention"])}
        for link in links
    ]
    theirs = write_csv(tmp_path / "theirs.csv", rows)
    assert json.loads(run(cli, tmp_path, "score", ours, theirs).out)["correct"] == 2
    known = run(cli, tmp_path, "--known", ours, theirs).out
    assert "known verdict: 3, of which 2 correct" in known
