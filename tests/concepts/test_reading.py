import gzip
import json
import sqlite3
from contextlib import closing
from dataclasses import asdict

import pytest

from entaudit.concepts.build import build_catalogue
from entaudit.concepts.catalogue import Catalogue, Concept
from entaudit.errors import InputError
from entaudit.files.table_writer import EXTENSIONS, write_rows

OBO = r"""format-version: 1.2

[Term]
id: CHEBI:64645
name: amyloid-beta {a} ! a comment
alt_id: CHEBI:1
alt_id: CHEBI:2
def: "A \"sticky\" peptide! Forms\nplaques." [PMID:1]
synonym: "Abeta" EXACT []
is_a: CHEBI:3 {source="x"} ! stale name
is_a: GO:9 ! named only here
creation_date: last week

[Term]
id: CHEBI:2
name: obsolete amyloid
is_obsolete: true
replaced_by: CHEBI:64645

[Typedef]
id: part_of
name: part of

[Term]
id: CHEBI:3
name: peptide
"""
URI = "http://purl.obolibrary.org/obo/CHEBI_64645"


@pytest.mark.parametrize(
    "files",
    [
        {"a.obo": OBO},
        {"a.txt": "\ufeff" + OBO.replace("\n", "\r\n")},
        {"a.OBO.gz": gzip.compress(OBO.encode())},
    ],
)
def test_an_obo_term_is_found_by_its_uri(build, files):
    catalogue = build(files)
    assert len(catalogue) == 3
    assert catalogue.describe(URI) == [
        Concept(
            id=URI,
            known=True,
            name="amyloid-beta {a}",
            synonyms=("Abeta",),
            definitions=('A "sticky" peptide! Forms\nplaques.',),
            parents=(("CHEBI:3", "peptide"), ("GO:9", "named only here")),
            url=URI,
        )
    ]


def test_an_alt_id_matches_unless_it_has_an_entry_of_its_own(build):
    alternative, obsolete = build({"a.obo": OBO}).describe("CHEBI:1|CHEBI:2")
    assert (alternative.name, alternative.obsolete) == ("amyloid-beta {a}", False)
    assert obsolete.obsolete
    assert obsolete.replaced_by == (("CHEBI:64645", "amyloid-beta {a}"),)


def test_a_concept_with_no_entry_says_so(build):
    catalogue = build({"a.obo": OBO})
    known, unknown = catalogue.describe("CHEBI:3+Q84")
    assert json.loads(json.dumps(asdict(known)))["name"] == "peptide"
    page = "https://www.wikidata.org/wiki/Q84"
    assert unknown == Concept("Q84", known=False, url=page, vocabulary="Wikidata")
    ids = [URI, "CHEBI:1", "CHEBI:1|CHEBI:3", "CHEBI:3+Q84", "part_of", "Q84", "Q84"]
    assert catalogue.count_missing(iter(ids)) == 4


def test_no_files_give_an_empty_catalogue(build):
    catalogue = build({})
    assert (len(catalogue), catalogue.count_missing(["a", "b"])) == (0, 2)
    assert catalogue.search("a") == catalogue.narrower("a") == []
    assert catalogue.describe("javascript:x") == [Concept("javascript:x")]


@pytest.mark.parametrize("step", [1, -1])
def test_both_json_shapes_merge_in_either_order(build, step):
    files = [
        ("names.json", json.dumps({"CHEBI:64645": ["ABETA", "Amyloid", "amyloid", "AB"]})),
        ("full.json", json.dumps({f"{URI}  ": {"names": ["Amyloid"], "definitions": ["a; b|c"]}})),
    ]
    (concept,) = build(dict(files[::step])).describe(URI)
    assert (concept.name, concept.synonyms) == ("Amyloid", ("ABETA", "AB"))
    assert concept.definitions == ("a; b|c",)


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_a_table_in_any_format(tmp_path, extension):
    rows = [
        {"ID": "0012", "Name": "NA", "Synonyms": "a; b | null", "Definition": "One; two."},
        {"ID": "A+B", "Name": "[2H]water", "Synonyms": ["x|y", "z"], "Parents": "0012, 9"},
    ]
    path = tmp_path / f"concepts{extension}"
    write_rows(path, ["ID", "Name", "Synonyms", "Definition", "Parents"], rows)
    catalogue = build_catalogue([path], tmp_path / "out")
    assert catalogue.describe("0012") == [
        Concept("0012", True, "NA", ("a; b", "null"), ("One; two.",))
    ]
    assert catalogue.describe("A+B") == [
        Concept("A+B", True, "[2H]water", ("x|y", "z"), parents=(("0012", "NA"), ("9", "")))
    ]
    assert catalogue.count_missing(["12", "A+B"]) == 1


def test_a_folder_is_read_without_its_notes_and_hidden_files(tmp_path):
    folder = tmp_path / "a [b]?#%20"
    (folder / "inner").mkdir(parents=True)
    (folder / "inner" / "a.obo").write_text(OBO)
    (folder / "b.tsv").write_text("id\tname\nX:1\tone\n")
    (folder / "README.txt").write_text("Not concepts.")
    (folder / "._a.obo").write_bytes(b"\xff")
    assert len(build_catalogue([folder], folder / "concepts.sqlite")) == 4


def test_another_encoding_must_be_named(build):
    files = {"a.csv": "id,name\n1,Sjögren\n".encode("cp1252")}
    with pytest.raises(InputError, match="`encoding`"):
        build(files)
    assert build(files, encoding="cp1252").describe("1")[0].name == "Sjögren"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.obo", "[Term]\nname: x\n", "line 1: a term needs one `id:`"),
        ("a.obo", '[Term]\nid: A:1\ndef: "cut sh', "line 3: .*quotation marks"),
        ("a.obo", "[Term]\nid: A:1\nna", "line 3: .*cut short"),
        ("a.obo", "<html>", "no concepts"),
        ("a.obo.gz", gzip.compress(OBO.encode())[:-30], "cut short"),
        ("a.owl", "<rdf/>", r"\.obo release"),
        ("a.json", '{"A:1": ["x"', "cut short"),
        ("a.json", '{"1": {"metadata": {}, "entities": []}}', "'1' is not a concept"),
        ("a.json", '{"graphs": [{"nodes": []}]}', "no concepts"),
        ("a.json", '{"A:1": ["\\ud800"]}', "half a character"),
        ("a.json", '{"A:1": ' + "[" * 100_000, "nested too deeply"),
        ("a.csv", "id,title\n1,x\n", "no column 'name'"),
        ("a.csv", "id,mention,label,concept\n1,x,y,z\n", "a table of links"),
        ("a.csv", "id,name\n1,x\n,y\n", "line 3: this concept has no id"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_named_and_nothing_is_written(build, tmp_path, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        build({name: content})
    assert not (tmp_path / "out").exists()


def test_a_newer_or_damaged_catalogue_is_refused(build):
    path = build({}).path
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="upgrade entaudit"):
        Catalogue(path)
    path.write_text("not a database")
    with pytest.raises(InputError, match="missing or damaged"):
        Catalogue(path)


@pytest.mark.parametrize("name", ["cio", "pato", "uo"])
def test_every_term_of_a_real_ontology_loads(data, tmp_path, name):
    path = data / "formats" / "obo" / f"{name}.obo"
    stanzas = [text.split("\n\n")[0] for text in path.read_text("utf-8").split("[Term]\n")[1:]]
    catalogue = build_catalogue([path], tmp_path / "out")
    assert len(catalogue) == len(stanzas)
    for stanza in stanzas:
        tags = dict(line.split(": ", 1) for line in stanza.splitlines())
        (concept,) = catalogue.describe(tags["id"])
        assert concept.name == tags["name"].strip()
        assert concept.obsolete == ("is_obsolete" in tags)
        assert len(concept.parents) == stanza.count("\nis_a: ")
        assert len(concept.definitions) == ("def" in tags)


def test_gutbrainie_concepts_cover_its_links(data, tmp_path):
    folder = data / "gutbrainie"
    catalogue = build_catalogue(sorted(folder.glob("uri_*.json")), tmp_path / "out")
    tables = (path.read_text("utf-8").splitlines()[1:] for path in folder.glob("*_entities.csv"))
    uris = [row.rpartition("|")[2] for rows in tables for row in rows]
    assert (len(uris), catalogue.count_missing(uris)) == (9_947, 0)
    retrieved = json.loads((folder / "uri_retrieved_definitions.json").read_text("utf-8"))
    assert catalogue.count_missing(retrieved) == 0
    (fracture,) = catalogue.describe("NCIT:C3046")
    assert fracture.name == "Fracture"
    assert fracture.definitions[0].startswith("A traumatic injury")
