"""Which of a table's columns play which part."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from entaudit.corpus.formats import ReadOptions
from entaudit.corpus.formats import _gutbrainie_scheme as scheme
from entaudit.errors import InputError, UsageError
from entaudit.files.table_reader import column_name

ROLES = (
    *("id", "doc_id", "start", "end", "mention", "label", "concept", "text"),
    *("spans", "location", "location_start"),
)

CONCEPT_NAME = "concept_name"
"""A part that an extra column can play, and so none of the `ROLES`."""
CHOICES = ("layer", "annotator")
"""These choose among a file's annotations, and mean nothing to a table."""
# Any other column of a table without concepts may be where it keeps them.
_SCORES = ("score", "confidence", "probability")


@dataclass(frozen=True)
class Columns:
    """`roles` maps a link table's own column names to those of one file."""

    roles: dict[str, str]
    gutbrainie: bool = False

    @property
    def holds_links(self) -> bool:
        return "mention" in self.roles


def checked_mapping(columns: Mapping[str, str]) -> dict[str, str]:
    known = (*ROLES, CONCEPT_NAME, *CHOICES)
    mapping: dict[str, str] = {}
    for written, value in columns.items():
        role, name = column_name(written, known), column_name(value)
        if mapping.setdefault(role, name) != name:
            raise UsageError(f"`columns` gives {role} twice: as {mapping[role]!r} and {name!r}.")
        if role not in known:
            raise UsageError(f"`columns`: {role!r} is not one of {', '.join(known)}.")
        if not name and role == "mention":
            raise UsageError(f"`columns`: a link table cannot do without {role!r}.")
    return mapping


def headers(mapping: Mapping[str, str], texts_only: bool) -> list[list[str]]:
    """The sets of columns by which a table can be known, the expected one first."""
    texts = [mapping.get("doc_id") or "doc_id", mapping.get("text") or "text"]
    documents = [texts, ["doc_id", "text"], [*scheme.ARTICLE_COLUMNS.values()]]
    if texts_only:
        return documents
    mention, concept = mapping.get("mention", "mention"), mapping.get("concept", "concept")
    links = [mention, concept] if concept else [mention]
    tagged = [[mention, mapping.get(role) or role] for role in ("start", "spans")]
    named = scheme.ENTITY_COLUMNS | dict(mapping)
    entities = [name for role, name in named.items() if name and role not in CHOICES]
    return [links, entities, *tagged, *documents]


def assign(names: Collection[str], mapping: Mapping[str, str], texts_only: bool) -> Columns | None:
    """Give each column its part, or return None if the table holds neither links nor texts."""
    gutbrainie = scheme.is_entity_table(names, mapping)
    roles = {role: name for role, name in mapping.items() if role in ROLES and name in names}
    for name in names:
        role = column_name(name, ROLES)
        if role in ROLES and mapping.get(role) != "" and name not in roles.values():
            roles.setdefault(role, name)
    if gutbrainie:
        roles = scheme.ENTITY_COLUMNS | roles
    if mapping.get("concept") == "":
        roles.pop("concept", None)
    if not texts_only:
        wanted = (mapping.get("mention"), mapping.get("concept"))
        if all(not name or name in names for name in wanted) and (
            roles.get("mention") in names
            and (roles.get("concept") in names or _is_tagged(names, roles, mapping))
        ):
            return Columns(roles, gutbrainie)
    # Among the corpus's files, a wider table is more likely one of links with misnamed columns.
    if "doc_id" in roles and "text" in roles and (texts_only or len(names) == 2):
        return Columns({"doc_id": roles["doc_id"], "text": roles["text"]})
    if scheme.is_article_table(names, texts_only):
        return Columns(scheme.ARTICLE_COLUMNS)
    return None


def _is_tagged(
    names: Collection[str], roles: Mapping[str, str], mapping: Mapping[str, str]
) -> bool:
    """Whether a table with no concept column is a tagger's, and not one with a misnamed column."""
    headed = {name for name in names if not name.startswith("column ")}
    others = headed - {*roles.values(), *_SCORES}
    placed = "start" in roles or "spans" in roles
    return mapping.get("concept") == "" or ("concept" not in roles and placed and not others)


def known_columns(
    path: object, names: Collection[str], options: ReadOptions, line: int | None
) -> Columns:
    """`assign`, for a table that must hold links or texts, and the columns that the user named."""
    mapping, texts_only = options.columns, options.texts_only

    def lacking(texts_elsewhere: bool) -> list[str]:
        spared = ("doc_id", "text", *CHOICES) if texts_elsewhere else CHOICES
        return [n for role, n in mapping.items() if n and n not in names and role not in spared]

    found = assign(names, mapping, texts_only)
    if found and not (found.holds_links and lacking(options.has_documents)):
        return found
    wanted = [*headers(mapping, texts_only)[0], *lacking(texts_only)]
    missing = " or ".join(repr(name) for name in dict.fromkeys(wanted) if name not in names)
    present = ", ".join(name[:40] for name in list(names)[:20])
    problem = f"there is no column {missing}: the columns are {present}. {remedy(texts_only)}"
    if missing == "'concept'":
        problem += " If the mentions have no concepts, pass `columns` concept= with no name."
    raise InputError(path, problem, line)


def remedy(texts_only: bool) -> str:
    return f"Name other columns as in `columns` {'text' if texts_only else 'mention'}=NAME."
