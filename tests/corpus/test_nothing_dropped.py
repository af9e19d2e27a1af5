"""Readers account for every span, id, layer and annotator, and explain a corpus with none."""

import json
import zipfile

import pytest

from entaudit.corpus.discover import refuse_idle_columns
from entaudit.corpus.model import SameAs
from entaudit.corpus.source import Source
from entaudit.errors import InputError, UsageError
from tests.corpus.corpora import NIF, SAMPLE, read, write
from tests.corpus.tool_corpora import XMI, jsonl, mentions, records, webanno, xmi, zipped

TEXT = "Ada in Rome"
ROME = {"start": 7, "end": 11}
PHRASE = f"""{NIF}<a:d#char=0,11> nif:isString "{TEXT}" .
    <a:d#char=7,11> nif:referenceContext <a:d#char=0,11> ; """


@pytest.mark.parametrize(
    ("content", "form", "sought", "found"),
    [
        ('{"text": "Ada", "ner": [{"from": 0, "to": 3}]}', "spans", '"start"', "text, ner, from"),
        ('{"1": {"title": "A", "abstract": "", "ents": []}}', "gutbrainie", '"entities"', "ents"),
        ("1|t|Ada\n", "pubtator", "start, end", "'1|t|Ada'"),
        ("Ada O\n", "conll", "other than O", "'Ada O'"),
        ("<collection><source/></collection>", "bioc", "<annotation>", "collection, source"),
    ],
)
def test_a_corpus_without_mentions_says_what_was_sought_and_found(
    tmp_path, cli, content, form, sought, found
):
    path = write(tmp_path / "corpus", content)
    described = cli("inspect", path, "--format", form).out
    refused = cli("new", tmp_path / "audit", path, "--format", form).err
    for said in described, refused:
        before, _, after = said.partition("in which a mention is")
        assert f"read as --format {form}" in before
        assert after.index(sought) < after.rindex(found)


def test_spans_without_offsets_are_kept_or_counted(tmp_path):
    spans = [{"text": "Ada", "kb_id": "Q1"}, ROME | {"kb_id": "Q2"}, {"start": None, "kb_id": "Q3"}]
    summary, links = read(jsonl(tmp_path / "a.jsonl", [{"text": TEXT, "found": spans}]))
    assert sorted((k.mention, k.concept) for k in links) == [("Ada", "Q1"), ("Rome", "Q2")]
    assert list(summary.ignored.values()) == [1]


def test_ids_in_another_field_than_the_chosen_one_are_named(tmp_path):
    spans = [ROME | {"kb_id": "Q2"}, {"start": 0, "end": 3, "page": "Q1", "note": "hm"}]
    choice = {"text": TEXT, "spans": [ROME, {"start": 0, "end": 3}], "accept": ["Q5"]}
    summary, _ = read(jsonl(tmp_path / "a.jsonl", [{"text": TEXT, "spans": spans}, choice]))
    assert "mentions: the field accept (2), the field page (1). " in summary.unread_advice()


def test_spans_go_before_their_copy_for_doccano(tmp_path):
    record = {"text": TEXT, "label": [[7, 11, "LOC"]], "spans": [ROME | {"label": "Place"}]}
    assert [m.label for m in mentions(jsonl(tmp_path / "a.jsonl", [record]))] == ["Place"]


def test_one_doccano_user_s_spans_are_read(tmp_path):
    def span(user, start, end):
        return {"label": 3, "start_offset": start, "end_offset": end, "user": user}

    spans = [span(1, 7, 11), span(2, 0, 3), span(2, 7, 11)]
    path = jsonl(tmp_path / "a.jsonl", [{"text": TEXT, "annotations": spans}])
    assert [(m.mention, m.extra["annotator"]) for m in mentions(path)] == [
        ("Ada", "2"),
        ("Rome", "2"),
    ]
    assert list(read(path)[0].ignored.values()) == [1]
    assert [m.mention for m in mentions(path, columns={"annotator": "1"})] == ["Rome"]


@pytest.mark.parametrize("is_zipped", [False, True])
def test_inception_s_annotators_are_known_despite_random_file_names(tmp_path, is_zipped):
    first, second = SAMPLE[:2]
    listed = [{"name": name, "user": user} for name in ("a.txt", "b.txt") for user in ("u", "u7")]
    files = {
        "exportedproject.json": json.dumps({"annotation_documents": listed}).encode(),
        "annotation/a.txt/u75511223344556677889.tsv": webanno(first).encode(),
        "annotation/a.txt/u3311223344556677889.tsv": webanno(first).encode(),
        "annotation/b.txt/webanno1234567890123export.zip": zipped({"u7.xmi": xmi(second)}),
    }
    path = tmp_path / "project.zip"
    path.write_bytes(zipped(files))
    if not is_zipped:
        with zipfile.ZipFile(path) as archive:
            archive.extractall(path := tmp_path / "project")
    columns = {"annotator": "u7", "layer": "term,namedentity"}
    assert {(m.doc_id, m.extra["annotator"]) for m in mentions(path, columns=columns)} == {
        ("a", "u7"),
        ("b", "u7"),
    }


def test_metadata_of_no_length_is_no_rival_to_the_links(tmp_path):
    content = f"""{XMI}<custom:About sofa="1" begin="0" end="0" link="https://example.org/1"/>
        <custom:Term sofa="1" begin="7" end="11" identifier="Q2"/>
        <cas:Sofa xmi:id="1" sofaString="{TEXT}"/></xmi:XMI>"""
    summary, (link,) = read(write(tmp_path / "a.xmi", content))
    assert (link.mention, link.concept, list(summary.ignored.values())) == ("Rome", "Q2", [1])


def test_nif_s_label_is_no_class_of_all_annotations(tmp_path):
    turtle = f"{PHRASE} its:taClassRef <a:Annotation>, <a:Place> ; its:taIdentRef <a:x> ."
    assert [m.label for m in mentions(write(tmp_path / "a.ttl", turtle))] == ["Place"]


def test_nif_s_same_as_holds_in_both_directions_and_along_chains(tmp_path):
    same = "<http://www.w3.org/2002/07/owl#sameAs>"
    turtle = f"""{PHRASE} its:taIdentRef <a:x> . <a:x> {same} <b:x>, [{same} <d:x>] .
        <c:x> {same} <b:x> . <a:y> {same} <b:y> . <b:x> {same} <a:x> ."""
    found = [r for r in records(write(tmp_path / "a.ttl", turtle)) if type(r) is SameAs]
    assert found == [("a:x", "b:x"), ("a:x", "c:x"), ("a:x", "d:x")]


def test_nif_counts_the_links_that_it_does_not_read(tmp_path):
    turtle = f"""{PHRASE} its:taIdentRef <a:x> ; nif:annotationUnit [its:taIdentRef <a:y>] .
        <a:d#char=0,3> its:taIdentRef <a:z> . <a:d#char=0,11> its:taIdentRef <a:topic> ."""
    summary, _ = read(write(tmp_path / "a.ttl", turtle))
    assert (summary.links, list(summary.ignored.values())) == (1, [1, 2])


def test_sssom_mappings_to_literals_are_refused_with_a_way_that_works(tmp_path):
    rows = "subject_label\tpredicate_id\tobject_label\nflu\tskos:exactMatch\tgrippe\n"
    for metadata in "", "#curie_map:\n":
        path = write(tmp_path / "a.tsv", metadata + rows)
        with pytest.raises(InputError, match=r"map to literals.* no concept"):
            read(path)
        columns = {"mention": "subject_label", "concept": "object_label"}
        assert [m.concept for m in mentions(path, columns=columns)] == ["grippe"]


def test_a_stray_conll_tag_is_read_as_outside_and_counted(tmp_path):
    rows = "-DOCSTART-\n\nRome\tB-5\tB-Rome\nby\tO\tO\nFCO\tO-6\tO-Fiumicino\n"
    summary, (link,) = read(write(tmp_path / "a.conll", rows))
    assert (link.concept, link.text, list(summary.ignored.values())) == ("5", "Rome by FCO", [1])


def test_no_id_in_a_conll_column_is_lost(tmp_path):
    rows = "New I-LOC Q60\nYork I-LOC _\nRome I-LOC Q220\nit O Q38\nis O _\n"
    summary, links = read(write(tmp_path / "a.conll", rows))
    assert sorted((k.mention, k.concept) for k in links) == [("New York", "Q60"), ("Rome", "Q220")]
    assert list(summary.ignored.values()) == [1]


def test_hipe_s_nested_mentions_are_a_layer(tmp_path):
    rows = "TOKEN\tNE-COARSE-LIT\tNE-NESTED\tNEL-LIT\nAS\tB-org\tO\tQ1\nRoma\tI-org\tB-loc\tQ1\n"
    path = write(tmp_path / "a.tsv", rows)
    assert "layer=ne-nested" in "".join(read(path)[0].ignored)
    assert [m.mention for m in mentions(path, columns={"layer": "NE-NESTED"})] == ["Roma"]


@pytest.mark.parametrize(
    ("infons", "concept"),
    [([("tmVar", "p.A1V;RS#:1")], "p.A1V;RS#:1"), ([("cui", "C1"), ("cui", "C2")], "C1|C2")],
)
def test_bioc_variants_and_repeated_infons(tmp_path, infons, concept):
    written = "".join(f'<infon key="{key}">{value}</infon>' for key, value in infons)
    content = f"""<collection><document><id>1</id><passage><offset>0</offset><text>A1V</text>
        <annotation>{written}<location offset="0" length="3"/><text>A1V</text></annotation>
        </passage></document></collection>"""
    assert [m.concept for m in mentions(write(tmp_path / "a.xml", content))] == [concept]


def test_medcattrainer_holds_two_outputs_and_says_which_is_read(tmp_path, cli):
    flags = ["correct", "deleted", "killed", "alternative", "manually_created"]
    annotations = [
        {"cui": f"C{n}", "value": "a", "start": 2 * n, "end": 2 * n + 1, "user": "al", flag: True}
        for n, flag in enumerate(flags)
    ]
    document = {"id": 1, "text": "a a a a a", "annotations": annotations}
    second = document | {"annotations": [annotations[0] | {"user": "Bo", "cui": "C9"}]}
    path = write(
        tmp_path / "a.json", {"projects": [{"documents": [d]} for d in (document, second)]}
    )

    def concepts(**columns):
        return [m.concept for m in mentions(path, columns=columns)]

    assert concepts(annotator="al") == ["C0", "C3", "C4"]
    assert concepts(annotator="al", layer="predictions") == ["C0", "C1", "C2", "medcat:replaced"]
    assert concepts(annotator="bo") == ["C9"]
    assert "To measure MedCAT itself, give --column layer=predictions" in cli("inspect", path).out
    assert "MedCAT's own output" in cli("inspect", path, "--column", "layer=predictions").out
    with pytest.raises(InputError, match="The layers are annotations and predictions"):
        concepts(layer="deleted")
    with pytest.raises(InputError, match="The annotators are Bo, al"):
        concepts(annotator="cy")


def test_a_role_that_no_file_heeds_is_refused(tmp_path):
    pubtator = Source(write(tmp_path / "a.pubtator", "1|t|Ada\n"), columns={"mention": "term"})
    table = Source(write(tmp_path / "b.csv", "term,concept\nAda,Q1\n"), columns={"mention": "term"})
    refuse_idle_columns([pubtator, table])
    with pytest.raises(UsageError, match="mention= has no effect on the format pubtator"):
        refuse_idle_columns([pubtator])
    with pytest.raises(UsageError, match="gives doc_id twice"):
        records(table.paths, columns={"Doc ID": "a", "doc_id": "b"})
