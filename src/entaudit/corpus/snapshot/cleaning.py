"""The SQL that makes every reader's rows alike: trimmed, aligned, and linked or not."""

from collections.abc import Collection

from entaudit.corpus import markers
from entaudit.corpus.snapshot import schema
from entaudit.corpus.sql import literal, numbers, strings
from entaudit.files import floats

SPACES = " \t\r\n\xa0"
ITEM = r"""'[^']*'|"(?:[^"\\]|\\.)*"|-?\d+(?:\.\d*)?"""
LIST = rf"\[\s*(?:(?:{ITEM}|None|null|nan)(?:\s*,\s*|\s+))*(?:{ITEM}|None|null|nan)?\]"


def trimmed(field: str) -> str:
    """Null if blank. Few cells need trimming, and looking is much quicker than doing it."""
    return f"""CASE WHEN {field} < '!' OR ({field})[-1] < '!' OR contains({field}, chr(160))
        THEN nullif(trim({field}, {literal(SPACES)}), '') ELSE {field} END"""


def tidied(raw: str) -> str:
    """Trim the cells, and check the offsets into a row's own text."""
    names = ("id", "doc_id", "mention", "label", "concept")
    rows = f"(SELECT * REPLACE ({', '.join(f'{trimmed(n)} AS {n}' for n in names)}) FROM {raw})"
    fits = f"coalesce(aligned, {schema.aligned('text', '0')})"
    return f"(SELECT * REPLACE ({fits} AS aligned, {unlisted('concept')} AS concept) FROM {rows})"


def unlisted(field: str) -> str:
    """A list of ids, as JSON, Python or NumPy prints it, is a composite. `[3H]` is no list."""
    item = """CASE WHEN json_valid(item) AND prefix(item, '"') THEN json_extract_string(item, '$')
        ELSE regexp_replace(item, '^.(.*)["'']$', '\\1') END"""
    items = f"list_transform(regexp_extract_all({field}, {literal(ITEM)}), lambda item: {item})"
    items = f"list_filter(list_transform({items}, lambda id: trim(id)), lambda id: id <> '')"
    return f"""CASE WHEN {field} IS NULL OR NOT prefix({field}, '[') THEN {field}
        WHEN NOT regexp_full_match({field}, {literal(LIST)}) THEN {field}
        ELSE coalesce(nullif(array_to_string({items}, '|'), ''), '[]') END"""


def with_whole_concepts(rows: str, float_files: Collection[int]) -> str:
    """Repair the concepts of the files that wrote them as floats."""
    if not float_files:
        return rows
    is_float = f"file IN (SELECT {numbers(float_files)}) AND suffix(concept, '.0')"
    concept = f"if({is_float}, {floats.whole_in_sql('concept')}, concept)"
    return f"(SELECT * REPLACE ({concept} AS concept) FROM {rows})"


def finished(rows: str, nil: Collection[str], kept: Collection[str]) -> str:
    """Move each marker, unless it is `kept`, from `concept` to `marker`. Add forms."""
    unlinked = f"regexp_full_match(concept, {literal(markers.pattern(nil))})"
    if kept:
        unlinked += f" AND concept NOT IN (SELECT {strings(kept)})"
    # Most forms are just the mention in lower case, and are not worth storing.
    return f"""SELECT * REPLACE (if(marker IS NULL, concept, NULL) AS concept,
            nfc_normalize(coalesce(label, '')) AS label),
        if(regexp_full_match(mention, '[!-~]+( [!-~]+)*'), NULL, {schema.normalised("mention")})
            AS odd_form
        FROM (SELECT *, if({unlinked}, concept, NULL) AS marker FROM {rows})"""
