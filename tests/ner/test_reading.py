import gzip

import pytest

from entaudit.errors import InputError
from entaudit.ner import Sentence, read_sentences, write_sentences
from entaudit.ner.vectors import read_vectors

SENTENCES = [Sentence(("Ann", "ran"), ("B-PER", "O")), Sentence(("#",), ("O",))]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "Ann B-PER\nran O\n\n# O\n"),
        ("a.txt", "\ufeffAnn\tB-PER\r\nran\tO \r\n\t\r\n\r\n#\tO"),
        ("a.txt", "-DOCSTART- -X- O\n\nAnn  NNP B-PER\nran  VBD O\n-DOCSTART- O\n# SYM O\n"),
        (
            "a.jsonl",
            '{"tokens":["Ann","ran"],"tags":["B-PER","O"]}\n\n{"tokens":["#"],"ner_tags":["O"]}',
        ),
    ],
)
def test_files_as_people_save_them_read_alike(write, name, text):
    assert read_sentences(write(name, text)) == SENTENCES


@pytest.mark.parametrize("name", ["a.txt", "a.jsonl"])
def test_odd_tokens_survive_writing_and_reading(tmp_path, name):
    sentences = [Sentence(("New York", "\u00a0", "a\u2028b", '"'), ("B-LOC", "O", "O", "O"))]
    write_sentences(tmp_path / name, sentences)
    assert read_sentences(tmp_path / name) == sentences


def test_a_token_that_would_break_the_columns_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"write a \.jsonl"):
        write_sentences(tmp_path / "a.txt", [Sentence(("a\nb",), ("O",))])
    assert not (tmp_path / "a.txt").exists()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "\n\n", "holds no sentences"),
        ("a.txt", "a O\nb\n", "line 2: expected a token and a tag"),
        ("a.jsonl", "[1]", "line 1: expected one JSON object"),
        ("a.jsonl", "[" * 10_000, "line 1: expected one JSON object"),
        ("a.jsonl", '{"tokens":["a"],"ner_tags":[0]}', "must be a list of strings"),
        ("a.jsonl", '{"tokens":["a"],"tags":[]}', "1 tokens but 0 tags"),
    ],
    ids=range(6),
)
def test_bad_sentences_name_the_line(write, name, text, message):
    with pytest.raises(InputError, match=message):
        read_sentences(write(name, text))


def test_running_text_is_not_mistaken_for_one_token_a_line(write):
    with pytest.raises(InputError, match="line 1: expected one token a line"):
        read_sentences(write("a.txt", "Ann ran home.\n"), tagged=False)


@pytest.mark.parametrize("header", ["", "3 2\n"])
@pytest.mark.parametrize("name", ["v.txt", "v.txt.gz"])
def test_glove_and_word2vec_read_alike(tmp_path, header, name):
    text = (header + "anti 1 2 \nwar 3 -4e0\r\n. . . 5 6\n").encode()
    (tmp_path / name).write_bytes(gzip.compress(text) if name.endswith("gz") else text)
    vectors = read_vectors(tmp_path / name)
    assert vectors.words == ["anti", "war", ". . ."]
    for table in (vectors, vectors.only(["War", "Anti-war", "peace"])):
        assert table.look_up("War").tolist() == [3, -4]
        assert table.look_up("Anti-war").tolist() == [2, -1]
        assert table.look_up("peace") is None


@pytest.mark.parametrize("line", ["b 1", "b 1 2 3", "b 1 nan", "b 1 x"])
def test_bad_vectors_name_the_line(write, line):
    with pytest.raises(InputError, match="line 2: expected a word and 2 numbers"):
        read_vectors(write("v.txt", f"a 1 2\n{line}\n"))


@pytest.mark.parametrize("read", [read_sentences, read_vectors])
def test_binary_files_are_refused(tmp_path, read):
    (tmp_path / "a").write_bytes(b"1 2\n\xff\xfe\x00")
    with pytest.raises(InputError, match="not UTF-8"):
        read(tmp_path / "a")
