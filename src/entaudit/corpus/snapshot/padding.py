"""The white space that a selection took in at the edges of a span. It is no part of the mention.

Stored offsets keep it, since link ids and the corpus hash rest on them. Whatever matches the
mentions of two files leaves it out.
"""

from pathlib import Path

from entaudit.corpus.snapshot import schema
from entaudit.corpus.snapshot.cleaning import SPACES
from entaudit.corpus.sql import literal


def padding(rows: str, *folders: Path) -> str:
    """The `n` of each mention that has any, with its `spaces_before` and `spaces_after`.

    A mention without a text of its own has its document's, from the first snapshot that holds it.
    """
    documents = " UNION ALL ".join(
        f"SELECT doc_id, text, abstract_start, {order} AS lender FROM {schema.documents(folder)}"
        for order, folder in enumerate(folders)
    )
    # A stored mention is trimmed, so only a span that is longer can have any.
    longer = f"""(FROM {rows} WHERE aligned IS NOT false AND spans IS NULL AND start >= 0
        AND stop - start > coalesce(length(mention), 0))"""
    origin = "if(m.location_start IS NULL, d.abstract_start, 0)"
    marked = f"""(SELECT n, m.mention, m.aligned,
            substring(coalesce(m.text, d.text), start + {origin} + 1, stop - start) AS marked
        FROM {longer} m LEFT JOIN ({documents}) d USING (doc_id)
        QUALIFY row_number() OVER (PARTITION BY n ORDER BY lender) = 1)"""
    # A borrowed text has not been checked against the mention.
    has_words = f"{schema.normalised('marked')} = {schema.normalised('mention')}"
    fits, spaces = f"(aligned OR mention IS NULL OR {has_words})", literal(SPACES)
    return f"""(SELECT n, length(marked) - length(ltrim(marked, {spaces})) AS spaces_before,
            length(marked) - length(rtrim(marked, {spaces})) AS spaces_after
        FROM {marked} WHERE trim(marked, {spaces}) NOT IN ('', marked) AND {fits})"""


def with_word_offsets(rows: str, *folders: Path) -> str:
    """The mentions with `word_start` and `word_stop`, which leave their `padding` out."""
    return f"""(SELECT m.*, start + coalesce(spaces_before, 0) AS word_start,
            stop - coalesce(spaces_after, 0) AS word_stop
        FROM {rows} m LEFT JOIN {padding(rows, *folders)} USING (n))"""
