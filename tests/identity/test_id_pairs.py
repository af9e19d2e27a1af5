"""One table of id pairs, run through every command that compares ids.

Each pair is one document with one link. A command runs once, and says which documents it matched.
"""

import json
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pytest

import entaudit
from entaudit.audit.frame import frame_of
from entaudit.audit.hinting import Hinter
from entaudit.concepts.build import build_catalogue
from entaudit.corpus.identity import Likeness
from entaudit.corpus.patch.apply import apply_patch
from entaudit.corpus.snapshot.folder import build_snapshot
from entaudit.corpus.source import Source
from entaudit.errors import InputError
from entaudit.hints.second import Accord
from entaudit.hints.spec import Hints
from entaudit.progress import silent
from entaudit.sampling.settings import Settings
from entaudit.scoring.corpora import score_corpora
from tests.helpers import finish, read_jsonl, write_csv

SAME, OVERLAPPING, POSSIBLY_SAME, DIFFERENT = Likeness
DBPEDIA, WIKIPEDIA = "http://dbpedia.org/resource/", "https://en.wikipedia.org/wiki/"
CATALOGUE = """id,name,alt_ids
MONDO:0005393,gout,MONDO:0000001|MONDO:0000002
MONDO:0005812,flu,MONDO:0000003
MONDO:0000003,has an entry of its own,
NCBIGene:9001,a gene,NCBIGene:9002
"""
EVERY_LINK = Settings(margin=0.001)


class Pair(NamedTuple):
    one: str
    other: str
    likeness: Likeness
    label: str = "Disease"
    vocabulary: str = ""
    """What a table's column says of `one`."""


PAIRS = [
    Pair("MESH:D003866", "D003866", SAME),
    Pair("MSH:D003867", "http://id.nlm.nih.gov/mesh/D003867", SAME),
    Pair("GO:0008150", "http://purl.obolibrary.org/obo/GO_0008150", SAME),
    Pair("MESH:D003868", "MESH:D003869", DIFFERENT),
    Pair("HP:0000007", "GO:0000007", DIFFERENT),
    Pair("NCBIGene:673", "673", SAME, "Gene"),
    Pair("HGNC:1097", "1097", SAME, "Gene"),
    Pair("NCBITaxon:9606", "9606", SAME, "Species"),
    Pair("674", "NCBIGene:674", DIFFERENT, "Species"),
    Pair("675", "NCBIGene:675", DIFFERENT, vocabulary="ncbi_taxonomy"),
    Pair("676", "NCBIGene:676", SAME, vocabulary="NCBI Gene"),
    Pair("250.0", "250", DIFFERENT),
    Pair("251.0", "251.00", DIFFERENT),
    Pair("E11.0", "E11", DIFFERENT),
    Pair("0042", "42", POSSIBLY_SAME),
    Pair(f"{DBPEDIA}Paris", f"{WIKIPEDIA}Paris", SAME, "Place"),
    Pair(f"{DBPEDIA}São_Paulo", f"{WIKIPEDIA}S%C3%A3o_Paulo", SAME, "Place"),
    Pair(f"{DBPEDIA}AC/DC", f"{WIKIPEDIA}AC/DC", SAME, "Place"),
    Pair(f"{DBPEDIA}IPhone", f"{WIKIPEDIA}iPhone", SAME, "Place"),
    Pair("New York", f"{WIKIPEDIA}New_York", SAME, "Place"),
    Pair("Apollo_11", f"{WIKIPEDIA}Apollo_11", SAME, "Place"),
    Pair(f"{WIKIPEDIA}Red_meat", f"{WIKIPEDIA}Red_Meat", POSSIBLY_SAME, "Place"),
    Pair(f"{WIKIPEDIA}Gift", "https://de.wikipedia.org/wiki/Gift", POSSIBLY_SAME, "Place"),
    Pair("http://example.org/drug/17", "http://example.org/disease/17", DIFFERENT),
    Pair("MONDO:0005393", "MONDO:0000001", SAME),
    Pair("MONDO:0000002", "http://purl.obolibrary.org/obo/MONDO_0000001", SAME),
    Pair("MONDO:0005812", "MONDO:0000003", DIFFERENT),
    Pair("NCBIGene:9001", "9002", SAME, "Gene"),
    Pair("MESH:D000001|MESH:D000002", "D000002+D000001", SAME),
    Pair("D000003|-1", "D000003", SAME),
    Pair("D000004|D000005", "MESH:D000004", OVERLAPPING),
]


def rows_of(side):
    """One side's links. A pair's number is its document, its link's id, and in its mention."""
    return [
        {
            "id": number,
            "doc_id": f"{number:02}",
            "start": 4,
            "text": f"The term{number} was seen.",
            "mention": f"term{number}",
            "label": pair.label,
            "concept": getattr(pair, side),
            "vocabulary": pair.vocabulary if side == "one" else "",
        }
        for number, pair in enumerate(PAIRS)
    ]


def numbers(links):
    return {int(link.mention.removeprefix("term")) for link in links}


def having(*likenesses):
    return {number for number, pair in enumerate(PAIRS) if pair.likeness in likenesses}


def described(found):
    return sorted(PAIRS[number][:2] for number in found)


def assert_matches(found, *likenesses):
    assert described(found) == described(having(*likenesses))


class Files(NamedTuple):
    rows: list
    other_rows: list
    ours: object
    theirs: object
    concepts: object


@pytest.fixture(params=[("one", "other"), ("other", "one")], ids=["forwards", "backwards"])
def files(request, tmp_path):
    rows, other_rows = map(rows_of, request.param)
    concepts = tmp_path / "concepts.csv"
    concepts.write_text(CATALOGUE, encoding="utf-8")
    ours, theirs = write_csv(tmp_path / "a.csv", rows), write_csv(tmp_path / "b.csv", other_rows)
    return Files(rows, other_rows, ours, theirs, concepts)


@pytest.fixture
def create(tmp_path, files):
    def created(name, corpus, **options):
        options.setdefault("concepts", files.concepts)
        return entaudit.create_audit(tmp_path / name, corpus, EVERY_LINK, **options)

    return created


def with_both_sides(tmp_path, files):
    """Our links, and then theirs as further links of the same forms in other documents."""
    more = [r | {"id": f"b{r['id']}", "doc_id": f"b{r['doc_id']}"} for r in files.other_rows]
    return write_csv(tmp_path / "both.csv", files.rows + more)


def unstated(found, files):
    """Without the pairs whose vocabulary only the other table states, which `apply` never sees."""
    return found - {number for number, row in enumerate(files.other_rows) if row["vocabulary"]}


def test_score(files):
    result = score_corpora(*(Source(path, concepts=[files.concepts]) for path in files[2:4]))
    assert_matches(set(np.flatnonzero(result.rows[:, 0]).tolist()), SAME, OVERLAPPING)


@pytest.mark.parametrize("order", [1, -1], ids=["in step", "reordered"])
def test_after(tmp_path, files, create, order):
    with create("first", files.ours) as first:
        finish(first, lambda link: "correct")
    release = write_csv(tmp_path / "release.csv", files.other_rows[::order])
    with create("second", release, after=first.folder, concepts=()) as second:
        assert second.release.relinked == len(PAIRS) - len(having(SAME))
        assert_matches(numbers(link for link, _ in second.verdicts()), SAME)


def test_versus(files, create):
    with create("audit", files.ours, versus=files.theirs) as audit:
        differing = numbers(finish(audit, lambda link: "correct"))
    assert_matches(differing, OVERLAPPING, POSSIBLY_SAME, DIFFERENT)


def test_known_gold(tmp_path, files, create):
    # The further links show that the corpus uses the gold's vocabularies.
    with create(
        "audit", with_both_sides(tmp_path, files), hints=Hints(known=files.theirs)
    ) as audit:
        verdicts = audit.verdicts()
    assert_matches(numbers(link for link, said in verdicts if said.verdict == "correct"), SAME)
    assert_matches(numbers(link for link, said in verdicts if said.verdict == "wrong"), DIFFERENT)


def test_known_verdicts(tmp_path, files, create):
    said = [{"id": r["id"], "concept": r["concept"], "verdict": "wrong"} for r in files.other_rows]
    hints = Hints(known=write_csv(tmp_path / "verdicts.csv", said))
    with create("audit", files.ours, hints=hints) as audit:
        found = numbers(link for link, _ in audit.verdicts())
    # A spreadsheet makes 42 of 0042, and never the reverse.
    saved = {number for number, row in enumerate(files.other_rows) if row["concept"] == "42"}
    assert unstated(found, files) == unstated(having(SAME) | saved, files)


def test_an_import_without_refs(tmp_path, files, create):
    accepted = set()
    with create("audit", files.ours) as audit:
        for number, row in enumerate(files.other_rows):
            said = {"link_id": row["id"], "concept": row["concept"], "verdict": "wrong"}
            with suppress(InputError):
                audit.import_verdicts(write_csv(tmp_path / f"{number}.csv", [said]), annotator="Bo")
                accepted.add(number)
    assert unstated(having(SAME), files) <= accepted
    # A spreadsheet may change a cell's case, and the zeros around a number.
    decimals = {number for number, pair in enumerate(PAIRS) if pair.one in ("250.0", "251.0")}
    assert unstated(accepted, files) <= having(SAME, POSSIBLY_SAME) | decimals


def test_second(tmp_path, files):
    snapshot = build_snapshot(Source(files.ours), tmp_path / "snapshot")
    catalogue = build_catalogue([files.concepts], tmp_path / "concepts.sqlite")
    hints = Hints(second=[files.theirs], names=False)
    hinter = Hinter(snapshot, frame_of(snapshot), catalogue, hints, "", "utf-8", silent)
    (hint,) = hinter.values(np.arange(len(PAIRS))).values()
    for accord, likenesses in {
        Accord.SAME: [SAME],
        Accord.PARTLY: [OVERLAPPING, POSSIBLY_SAME],
        Accord.OTHER_CONCEPT: [DIFFERENT],
    }.items():
        assert_matches(numbers(snapshot.links(np.flatnonzero(hint.values == accord))), *likenesses)


def test_a_replacement_that_is_the_same_concept_is_no_fix(files, create):
    with create("audit", files.ours) as audit:
        for row in files.other_rows:
            audit.judge(str(row["id"]), "wrong", "Ana", replacement=row["concept"])
        links = {link.position: link for link, _ in audit.verdicts()}
        fixed = numbers(links[position] for position in audit.corrections.current())
    assert unstated(fixed, files) == unstated(set(range(len(PAIRS))) - having(SAME), files)


def test_the_worklist(tmp_path, files, create):
    with create("audit", with_both_sides(tmp_path, files)) as audit:
        for row in files.rows:
            audit.judge(str(row["id"]), "wrong", "Ana")
        together = [item.error.link for item in audit.corrections.worklist() if item.links == 2]
    assert_matches(numbers(together), SAME)


def test_rules(tmp_path, files):
    rules = [
        {"form": row["mention"], "concept": row["concept"], "replacement": "NEW:1"}
        for row in files.other_rows
    ]
    path = write_csv(tmp_path / "rules.csv", rules)
    applied = apply_patch(path, files.ours, None, concepts=files.concepts)
    changed = {number for number, rule in enumerate(applied.rules) if rule.changed}
    assert described(unstated(changed, files)) == described(unstated(having(SAME), files))


def test_a_patch(tmp_path, files):
    def apply(chosen):
        rows = [
            {"link_id": n, "concept": files.other_rows[n]["concept"], "replacement": "NEW:1"}
            for n in sorted(chosen)
        ]
        patch = write_csv(tmp_path / "patch.csv", rows)
        return apply_patch(patch, files.ours, None, concepts=files.concepts)

    assert apply(having(SAME)).changed == len(having(SAME))
    others = unstated(having(OVERLAPPING, POSSIBLY_SAME, DIFFERENT), files)
    with pytest.raises(InputError, match=f"In all, {len(others)} rows do not fit"):
        apply(others)


def test_a_recall_audit_imports_another_spelling_as_correct(tmp_path, files, create):
    sheet, correct = tmp_path / "passages.jsonl", set()
    with create("audit", files.ours, recall=True) as audit:
        while audit.status().state == "sampling":
            audit.write_next(sheet, force=True)
            records = read_jsonl(sheet)
            for record in records:
                (span,) = record["spans"]
                number = int(span["text"].removeprefix("term"))
                span["concept"], record["done"] = files.other_rows[number]["concept"], True
            sheet.write_text("".join(json.dumps(record) + "\n" for record in records))
            audit.import_verdicts(sheet, annotator="Ana")
        for _, said in audit.verdicts():
            correct |= numbers(m for m in said.mentions if m.verdict == "correct")
    assert described(unstated(correct, files)) == described(
        unstated(having(SAME, OVERLAPPING), files)
    )


def test_a_replay_of_a_recall_audit(files):
    corpus = Source(files.ours, concepts=[files.concepts])
    simulation = entaudit.simulate(corpus, recall=True, gold=files.theirs, replays=1)
    # One side alone has a gene under Species and the German wiki, and the other alone has HP.
    uncompared = 2 if files.rows[0]["concept"] == PAIRS[0].one else 1
    assert simulation.uncompared == uncompared
    assert simulation.truth == len(having(SAME, OVERLAPPING)) / (len(PAIRS) - uncompared)
