"""A tagger's mentions as a link table, with their texts beside it, which an audit can read."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from entaudit.corpus.discover import documents_beside
from entaudit.files.table_writer import Row, write_rows
from entaudit.files.writing import replacing_in
from entaudit.ner.prediction import Prediction
from entaudit.ner.sentences import Sentence

COLUMNS = ("doc_id", "start", "end", "mention", "label", "concept", "concept_name", "confidence")


def write_mentions(
    path: Path, sentences: Sequence[Sentence], predictions: Sequence[Prediction], force: bool
) -> None:
    """The sentences must have been placed. Those with a comment `sent_id` keep it in a column."""
    texts = {s.origin.doc_id: s.origin.text for s in sentences if s.origin}
    numbered = any(s.comments and s.own_id is not None for s in sentences)
    columns = (*COLUMNS, "sent_id") if numbered else COLUMNS
    with replacing_in(path.parent, force) as drafts:
        write_rows(drafts / path.name, columns, _rows(sentences, predictions))
        rows = ({"doc_id": doc_id, "text": text} for doc_id, text in texts.items())
        write_rows(documents_beside(drafts / path.name), ("doc_id", "text"), rows)


def _rows(sentences: Sequence[Sentence], predictions: Sequence[Prediction]) -> Iterator[Row]:
    for sentence, prediction in zip(sentences, predictions, strict=True):
        origin = sentence.origin
        assert origin is not None
        pairs = zip(prediction.mentions, prediction.confidences, strict=True)
        for (first, last, kind), confidence in pairs:
            start, end = origin.spans[first][0], origin.spans[last - 1][1]
            # With its type as its concept, a mention is a link: "is this a Gene?"
            cells = (
                origin.doc_id,
                start,
                end,
                origin.text[start:end],
                *[kind] * 3,
                round(confidence, 6),
            )
            yield dict(zip(COLUMNS, cells, strict=True)) | {"sent_id": sentence.own_id}
