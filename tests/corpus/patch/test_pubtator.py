import gzip
import random

import pytest

TEXT = (
    "7|t|Gut pain\r\n7|a|Liver and lung injury.\r\n"
    "7\t0\t3\tGut\tAnatomy\t{}\t0.9\r\n7\t9\t14\tLiver\tAnatomy\r\n7\t4\t8\tpain\tDisease\t{}\r\n"
    "7\tCID\tA\tB\r\n8|t|β pain\r\n8|a|\r\n8\t2\t6\tpain\tDisease\tB|C"
)


def test_only_the_concepts_differ(tmp_path, patched, links_of):
    corpus = tmp_path / "a.txt"
    corpus.write_bytes(TEXT.format("A", "B|C").encode())
    assert patched(corpus, []).read_bytes() == corpus.read_bytes()
    new = {"Gut": "X", "pain": "NIL"}
    rows = [(x.link_id, x.concept, new[x.mention]) for x in links_of(corpus) if x.doc_id == "7"]
    assert patched(corpus, rows).read_bytes() == TEXT.format("X", "-1").encode()


def test_an_empty_patch_reproduces_every_real_file(data, patched):
    files = [x for x in (data / "formats" / "pubtator").iterdir() if x.name != "SOURCE.txt"]
    assert files
    for corpus in files:
        assert patched(corpus, []).read_bytes() == corpus.read_bytes()


@pytest.mark.parametrize("name", ["CDR_TestSet.PubTator.txt.gz", "tmVar.Normalization.txt"])
def test_a_patch_and_its_inverse_give_back_a_real_file(data, patched, links_of, name):
    corpus = data / "formats" / "pubtator" / name
    links = random.Random(0).sample([x for x in links_of(corpus) if "~" not in x.link_id], 200)
    there = patched(corpus, [(x.link_id, x.concept, "NEW:1") for x in links], "there.txt")
    assert there.read_bytes().count(b"\tNEW:1") == 200
    back = patched(there, [(x.link_id, "NEW:1", x.concept) for x in links], "back.txt")
    original = corpus.read_bytes()
    assert back.read_bytes() == (gzip.decompress(original) if name.endswith(".gz") else original)
