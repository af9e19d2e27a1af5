"""NIF's `owl:sameAs` gives alternative ids, whichever side states it."""

import pytest

import entaudit
from entaudit.hints.spec import Hints
from entaudit.scoring.corpora import score_corpora

NIF = """@prefix nif: <http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#> .
@prefix itsrdf: <http://www.w3.org/2005/11/its/rdf#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix : <http://example.org/note#> .
:text nif:isString "Oslo and Bern" .
:first nif:anchorOf "Oslo" ; nif:beginIndex 0 ; nif:endIndex 4 ; nif:referenceContext :text ;
    itsrdf:taIdentRef <{}> .
:second nif:anchorOf "Bern" ; nif:beginIndex 9 ; nif:endIndex 13 ; nif:referenceContext :text ;
    itsrdf:taIdentRef <{}> .
"""
STATING = NIF.format("http://example.org/city/1", "http://example.org/city/2") + (
    "<http://example.org/city/1> owl:sameAs <http://dbpedia.org/resource/Oslo> .\n"
    "<http://dbpedia.org/resource/Bern> owl:sameAs <http://example.org/city/2> .\n"
)
PLAIN = NIF.format("https://en.wikipedia.org/wiki/Oslo", "https://en.wikipedia.org/wiki/Berlin")


@pytest.mark.parametrize("texts", [(STATING, PLAIN), (PLAIN, STATING)], ids=["gold", "corpus"])
def test_every_command_follows_it(tmp_path, texts):
    gold, corpus = tmp_path / "gold.ttl", tmp_path / "corpus.ttl"
    for path, text in zip((gold, corpus), texts, strict=True):
        path.write_text(text, encoding="utf-8")
    assert score_corpora(gold, corpus).f1 == 0.5
    with entaudit.create_audit(tmp_path / "versus", corpus, versus=gold) as audit:
        assert (audit.versus.shared, audit.versus.relinked) == (1, 1)
    with entaudit.create_audit(tmp_path / "known", corpus, hints=Hints(known=gold)) as audit:
        verdicts = {link.mention: said.verdict for link, said in audit.verdicts()}
        assert verdicts == {"Oslo": "correct", "Bern": "wrong"}
    with entaudit.create_audit(tmp_path / "after", gold, after=tmp_path / "known") as audit:
        assert (audit.release.unchanged, audit.release.relinked) == (1, 1)
