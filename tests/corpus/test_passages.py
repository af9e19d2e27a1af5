import random
import textwrap
from itertools import count

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from entaudit import EntauditError, Source, inspect_corpus
from entaudit.corpus.model import Document
from entaudit.corpus.passages.splitting import Unit, split
from entaudit.corpus.passages.stored import Passages
from entaudit.corpus.passages.writing import write_passages
from entaudit.corpus.snapshot.folder import Snapshot, build_snapshot
from tests.corpus.corpora import Doc, as_parquet, as_pubtator, write

DOCS = [
    Doc("b", "𝛽 cells. A title", "𝛽 cells make insulin. Insulin and insulinoma, or insulin.", []),
    Doc("a", "Nothing here", "No insulin. None.", []),
]
DOCS[0].mentions += [(0, 7, "Cell", ""), (30, 37, "Gene", "X:1"), (30, 37, "Gene", "X:1")]


@pytest.fixture
def passages_of(tmp_path):
    numbers = count()

    def made(source, *settings):
        source = source if isinstance(source, Source) else Source(source)
        return write_passages(build_snapshot(source, tmp_path / f"s{next(numbers)}"), *settings)

    return made


def words(passages):
    return [p.text[p.start : p.end] for p in passages.get(range(len(passages)))]


def pieces(text, unit=Unit.SENTENCE, mentions=()):
    return [text[a:b] for a, b in split(Document(None, "", text), unit, mentions)]


@pytest.mark.parametrize(
    "sentences",
    [
        ["E. coli grows, e.g. in broth (Fig. 2a).", "Li et al. gave 2.5 mg i.v. for approx. 3 h."],
        ["Bacillus sp. were seen.", "p53 was high.", "mRNA fell."],
        ["𝛽 cells 😀 make it.", "So do 𝛼 cells."],
        ["今天很好。", "明天呢？", "好！"],
        ["all is lower case.", "this too."],
        ["Wu et al. [2011] saw it, as did Li et al. [3] [4], in mice.", "It held."],
        ["It needs phospholipase C.", "Blockers stop it.", "So does cyclosporin A.", "Rats died."],
        ["They took Vitamin E.", "Levels rose in group B.", "Controls fell."],
        ["Captain J. Hook and captain T. Smee met Benjamin F. Pierce.", "It was type E. coli."],
        ["A line that is\nonly wrapped.", "Another."],
    ],
)
def test_sentences(sentences):
    assert pieces(" ".join(sentences)) == sentences


@pytest.mark.parametrize("width", range(55, 100, 3))
def test_wrapping_cuts_no_name_and_a_list_is_not_taken_for_wrapped_text(width):
    sentences = [
        "Talks at the United Nations with Dr. Okafor of the World Health Organization went on.",
        "The Secretary General of the North Atlantic Treaty Organization flew to New York.",
        "Mary Ann Evans met Jean Paul Richter at the Royal Albert Hall in South Kensington.",
    ] * 2
    wrapped = "A Title\n\n" + textwrap.fill(" ".join(sentences), width) + "\n"
    assert [" ".join(piece.split()) for piece in pieces(wrapped)] == ["A Title", *sentences]
    headlines = ["Rain Stops Play", sentences[0][:width].strip(), "Shares Fall", "A Quiet Day"]
    assert pieces("\n".join(headlines)) == headlines


def test_a_stray_quotation_mark_swallows_no_sentences():
    assert len(pieces('A 5" disc. ' + "It spun for a while. " * 50 + 'A 3" disc.')) == 52


def test_units():
    text = "Heading\n\nOne. Two\nThree.\r\n\r\nFour."
    assert pieces(text) == ["Heading", "One.", "Two", "Three.", "Four."]
    assert pieces(text, Unit.PARAGRAPH) == ["Heading", "One. Two\nThree.", "Four."]
    assert pieces(f" {text}\n", Unit.DOCUMENT) == [text]


def test_passages_partition_the_text_and_cut_no_mention():
    rng = random.Random(1)
    for _ in range(400):
        text = "".join(rng.choices(["Ab", "c", ". ", " ", "\n", "𝛽", "。", '"', "\r\n"], k=40))
        spans = [tuple(sorted(rng.sample(range(len(text) + 1), 2))) for _ in range(5)]
        mentions = sorted((a, min(b, a + 6)) for a, b in spans[:3])
        document = Document(None, "", text, None, spans[3:4], spans[4:])
        found = split(document, rng.choice(list(Unit)), mentions)
        held = [at for start, end in found for at in range(start, end)]
        assert held == sorted(set(held))
        assert all(text[at].isspace() for at in set(range(len(text))) - set(held))
        assert all(any(s <= a and b <= e for s, e in found) for a, b in mentions)


def test_every_document_is_split_with_its_mentions_and_features(passages_of, tmp_path):
    passages = passages_of(as_pubtator(DOCS, tmp_path))
    assert words(passages) == [
        *("Nothing here", "No insulin.", "None.", "𝛽 cells. A title", "𝛽 cells make insulin."),
        "Insulin and insulinoma, or insulin.",
    ]
    features = passages.features()
    assert features.document.tolist() == [0, 0, 0, 1, 1, 1]
    assert features.words.tolist() == [2, 2, 1, 4, 4, 5]
    assert features.mentions.tolist() == [0, 0, 0, 1, 1, 0]
    assert features.missed_forms.tolist() == [0, 1, 0, 0, 1, 2]
    assert features.missed_weight.tolist() == [0, 0.25, 0, 0, 0.5, 0.5]
    second, first = passages.get([4, 3])
    assert [(m.spans, m.label, m.concept) for m in first.mentions] == [(((0, 7),), "Cell", None)]
    assert second.mentions[0].id == passages.snapshot.links([0])[0].link_id
    assert passages.find([first.passage_id, "x"]) == {first.passage_id: 3}
    summary = Passages(passages.snapshot).summary
    assert (summary.labels, summary.duplicates, summary.caveat) == (("Cell", "Gene"), 1, None)


def test_order_and_format_change_nothing_and_the_scope_only_mentions(passages_of, tmp_path):
    one = passages_of(as_pubtator(DOCS, tmp_path), "document")
    other = passages_of(as_pubtator(DOCS[::-1], tmp_path), "document")
    assert (one.hash, one.get([0, 1])) == (other.hash, other.get([0, 1]))
    genes = passages_of(as_parquet(DOCS, tmp_path), "document", ["gene", "Drug"])
    assert genes.features().mentions.tolist() == [0, 1]
    assert (genes.summary.labels, genes.summary.out_of_scope) == (("Drug", "Gene"), 1)
    with pytest.raises(EntauditError, match="It has: Cell, Gene"):
        passages_of(as_pubtator(DOCS, tmp_path), "sentence", ["Drug"])


def test_a_discontiguous_mention_joins_sentences(passages_of, tmp_path):
    write(tmp_path / "c/1.txt", "Liver fails. Lung injury follows. It ends.")
    write(tmp_path / "c/1.ann", "T1\tDisease 0 5;18 24\tLiver injury\n")
    passages = passages_of(tmp_path / "c")
    assert words(passages) == ["Liver fails. Lung injury follows.", "It ends."]
    assert passages.get([0])[0].mentions[0].spans == ((0, 5), (18, 24))


def test_the_corpus_own_sentences_are_used(passages_of, tmp_path):
    own = [{"offset": 0, "text": "One. Still one"}, {"offset": 15, "text": "two"}]
    parts = [{"offset": 0, "sentences": own}, {"offset": 18, "text": "Three. Four."}]
    bioc = write(tmp_path / "c.json", {"documents": [{"id": "1", "passages": parts}]})
    assert words(passages_of(bioc)) == ["One. Still one", "two", "Three.", "Four."]
    assert words(passages_of(bioc, "paragraph")) == ["One. Still one two", "Three. Four."]
    nif = """@prefix nif: <http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#> .
        <x:1#char=0,18> nif:isString "One. Still one two" .
        <x:1#char=0,14> a nif:Sentence ; nif:referenceContext <x:1#char=0,18> ."""
    assert words(passages_of(write(tmp_path / "c.ttl", nif))) == ["One. Still one", "two"]


def test_rows_with_their_own_text(passages_of, tmp_path):
    rows = "doc_id,start,mention,concept,text\n1,0,Flu,A,Flu. Or cold\n1,8,cold,B,Flu. Or cold\n"
    table = write(tmp_path / "t.csv", rows + "1,2,cough,C,A cough.\n")
    alone = passages_of(table)
    assert sorted(words(alone)) == ["A cough.", "Flu. Or cold"]
    assert "2 texts came from the rows" in alone.summary.caveat
    texts = write(tmp_path / "d.jsonl", {"doc_id": "1", "text": "Well. A cough. Flu. Or cold"})
    housed = passages_of(Source(table, texts))
    spans = [[m.spans for m in p.mentions] for p in housed.get(range(4))]
    assert spans == [[], [((8, 13),)], [((15, 18),)], [((23, 27),)]]
    assert housed.summary.caveat is None


@pytest.mark.parametrize(
    ("rows", "text", "message"),
    [
        ("1,0,Flu,A", None, "has no texts"),
        ("1,,Flu,A", "Flu", "1 mention without offsets"),
        ("1,1,Flu,A\n1,2,Flu,", "Flu here", "2 mentions whose offsets do not point"),
        ("2,0,Flu,A\n3,0,Flu,A", "Flu", "no text.*document 2, one of 2 such"),
    ],
)
def test_refusals(passages_of, tmp_path, rows, text, message):
    table = write(tmp_path / "t.csv", f"doc_id,start,mention,concept\n{rows}\n")
    texts = [write(tmp_path / "d.jsonl", {"doc_id": "1", "text": text})] if text else []
    with pytest.raises(EntauditError, match=message):
        passages_of(Source(table, texts))
    assert not (tmp_path / "s0/passages").exists()


def test_a_tagger_output_in_any_format(passages_of, tmp_path, cli):
    row = {"doc_id": "1", "start": 0, "end": 7, "mention": "Ann Lee", "label": "PER", "score": 1}
    texts = write(tmp_path / "d.jsonl", {"doc_id": "1", "text": "Ann Lee ran . Far\nNo"})
    pq.write_table(pa.Table.from_pylist([row]), tmp_path / "t.parquet")
    tokens = {"tokens": ["Ann", "Lee"], "tags": ["PER-B", "PER-I"]}
    columns = "-DOCSTART- O\n\nAnn B-PER\nLee I-PER\nran O\n. O\nFar O\n\nNo O\n"
    for source in (
        Source(write(tmp_path / "t.jsonl", row), texts),
        Source(tmp_path / "t.parquet", texts),
        Source(write(tmp_path / "p.txt", "1|t|Ann Lee\n1|a|Far\n1\t0\t7\tAnn Lee\tPER\n")),
        Source(write(tmp_path / "tokens.jsonl", tokens)),
        Source(write(tmp_path / "c.txt", columns)),
    ):
        passages = passages_of(source)
        (found,) = passages.get([0])[0].mentions
        assert (found.spans, found.label, found.concept) == (((0, 7),), "PER", None)
    assert words(passages) == ["Ann Lee ran . Far", "No"]
    refused = cli("new", tmp_path / "audit", tmp_path / "c.txt")
    assert (refused.code, "have no concept" in refused.err) == (1, True)


def test_a_misnamed_concept_column_is_not_taken_for_a_tagger_output(tmp_path):
    table = write(tmp_path / "t.csv", "doc_id,start,mention,cui\n1,0,Flu,C1\n")
    with pytest.raises(EntauditError, match=r"no column 'concept'.*concept= with no name"):
        inspect_corpus(Source(table))
    assert inspect_corpus(Source(table, columns={"concept": ""})).unlinked == 1
    write(table, ",doc_id,start,mention,\n0,1,0,Flu,\n")
    assert inspect_corpus(Source(table)).unlinked == 1


def test_a_bad_tag_is_named_with_its_line(tmp_path):
    with pytest.raises(EntauditError, match="line 3: 'PERSON' is not a tag"):
        inspect_corpus(Source(write(tmp_path / "c.bio", "a O\nb O\nc PERSON\n")))


def test_a_version_2_snapshot_is_split(tmp_path):
    folder = build_snapshot(as_pubtator(DOCS, tmp_path), tmp_path / "s").folder
    texts = pq.read_table(folder / "documents.parquet").drop(["sentences", "paragraphs"])
    pq.write_table(texts, folder / "documents.parquet")
    assert len(write_passages(Snapshot(folder))) == 6
