"""Name a file that is no corpus that can be read, and say what to do instead.

This is asked only once reading has failed, so a wrong guess costs no more than a wrong message.
"""

import re
from pathlib import Path

from entaudit.corpus.formats._headerless import is_id, is_number
from entaudit.errors import InputError
from entaudit.files.archives import members
from entaudit.files.streams import open_bytes, read_head, suffix
from entaudit.files.table_reader import HEADER_WITHIN

_TABLE = "Write its mentions as a link table, with the columns mention and concept."
_EXPORT = "Export it from INCEpTION, or save it with UIMA, as UIMA CAS XMI or WebAnno TSV 3."
_SPACY = "Load it in spaCy, and pass the documents to from_spacy or save doc.to_json() as JSONL."
_NO_LINKS = "Run a linker on its text, and give the linker's output."
_UNPACK = "Unpack it, and give the folder."
_VOCABULARY = "a vocabulary, not a corpus. Give it with `concepts`, beside a corpus of links."
_NO_HEADER = (
    "a table with no header, so its columns cannot be told apart. Add a first line that names "
    "them, such as doc_id, start, end, mention, label and concept. If it is PubTator's or "
    "neleval's, say so with `format` pubtator, pubtator3 or neleval."
)
_HEAD = 20_000


def _unread(what: str, remedy: str) -> str:
    return f"{what}, which is not read. {remedy}"


_OFFICE = (".docx", ".doc", ".odt", ".rtf", ".pptx")
_BY_SUFFIX = {
    (".spacy",): _unread("a spaCy DocBin", _SPACY),
    (".ser", ".bcas"): _unread("a binary UIMA CAS", _EXPORT),
    _OFFICE: _unread("an office document", _NO_LINKS),
    (".zip",): _unread("a zip archive of something other than INCEpTION's files", _UNPACK),
    (".tar", ".tgz", ".7z", ".rar"): _unread("an archive", _UNPACK),
    (".bz2", ".xz", ".zst"): _unread("compressed in a way other than gzip", "Unpack it first."),
    (".pkl", ".pickle"): _unread("a Python pickle", "Save the table as Parquet or CSV."),
    (".rds", ".rdata", ".rda"): _unread("R data", "Save the table as Parquet or CSV."),
    (".arrow", ".feather", ".orc", ".avro"): _unread("a binary table", "Save it as Parquet."),
    (".conllu",): _unread("CoNLL-U", _TABLE),
    (".obo", ".rrf"): _VOCABULARY,
}
_BY_BYTES: dict[bytes | tuple[bytes, ...], str] = {
    b"%PDF": _unread("a PDF", _NO_LINKS),
    b"SQLite format 3": _unread("an SQLite database", "Export the links, as with prodigy db-out."),
    (b"UIMA", b"AMIU", b"\xac\xed\x00\x05"): _BY_SUFFIX[".ser", ".bcas"],
    b"{\\rtf": _BY_SUFFIX[_OFFICE],
}
_XML, _JSON = r"\s*<(?s:.*?)", r"\s*[\[{](?s:.*?)"
_BY_HEAD = {
    _XML + r"GateDocument\b": _unread("GATE XML", _TABLE),
    _XML + r"(?:TEI[ >.]|teiCorpus\b)": _unread("TEI", _TABLE),
    _XML + r"(?:knowtator-project|annotations textSource)": _unread(
        "Knowtator's XML", "Export it as brat standoff, or write a link table."
    ),
    _XML + r"typeSystemDescription\b": "a UIMA type system. Give the XMI files, which need none.",
    _XML + r"(?:PubmedArticle|article-meta)": _unread("an article without links", _NO_LINKS),
    r"(?i)\s*<(?:!doctype html|html)": "a web page. If it came from a download, get the raw file.",
    r"(?:\s*<|\s*[\[{])(?s:.*?)nif-core#": _unread(
        "NIF in RDF/XML or JSON-LD", "Save it as Turtle."
    ),
    _XML + r"(?:owl#|skos/core#|DescriptorRecordSet|SupplementalRecordSet)": _VOCABULARY,
    _JSON + r'"(?:%FEATURE_STRUCTURES|%TYPES|_referenced_fss|_views)"': _unread(
        "UIMA CAS JSON", _EXPORT
    ),
    _JSON + r'"annotation_sets"': _unread("GATE's Bdoc JSON", _TABLE),
    _JSON + r'"(?:mapping_set_id|mappings)"': _unread("SSSOM as JSON", "Save it as SSSOM TSV."),
    _JSON + r'"(?:graphs|canonical_name)"': _VOCABULARY,
    _JSON + r'"paragraphs"(?s:.*?)"orth"': _unread("spaCy 2's training JSON", _SPACY),
    r'\s*\[?\s*\[\s*"(?s:.*?)",\s*\{\s*"(?:entities|links)"': _unread(
        "spaCy's training pairs", 'Write each as an object with "text" and "entities".'
    ),
    r"\s*#FORMAT=WebAnno|\s*# (?:webanno|de\.tudarmstadt)\.": _unread("old WebAnno TSV", _EXPORT),
    r"(?:#.*\n|\r?\n)*1(?:-2)?(?:\t[^\t\n]+){9}\n": _BY_SUFFIX[(".conllu",)],
    r"[0-9]+\t[a-z_]+\t\w+\|[^\t\n]+\t\w+\|": (
        "PubTator's table of relations. Give a table of mentions, such as bioconcepts2pubtator3."
    ),
    r"format-version:|\[Term\]|C[0-9]{7}\|[A-Z]{3}\||#tax_id\tGeneID": _VOCABULARY,
    r"version https://git-lfs": "a Git LFS pointer. Run git lfs pull to fetch the file itself.",
}
# A table of concepts has nothing but these columns.
_CONCEPT_TABLE = re.compile(
    r'(?i)(?:[ "]*(?:id|name|synonyms?|aliases|definition|description|parents?|alt_ids?|obsolete)'
    r'[ "]*[,;\t]?){2,12}\r?\n'
)


def refusal(path: Path, encoding: str) -> str | None:
    """What to tell the user, if the file is of a known kind."""
    try:
        if suffix(path) == ".zip":
            next(members(path, lambda _: True), None)
        kind = _kind(path, encoding)
    except InputError as error:
        return error.problem if suffix(path) == ".zip" else None
    return kind and f"this is {kind}"


def _kind(path: Path, encoding: str) -> str | None:
    for suffixes, kind in _BY_SUFFIX.items():
        if suffix(path) in suffixes:
            return kind
    with open_bytes(path) as stream:
        start = stream.read(16)
    for signature, kind in _BY_BYTES.items():
        if start.startswith(signature):
            return kind
    head = read_head(path, encoding)[:_HEAD]
    if _CONCEPT_TABLE.match(head):
        return _VOCABULARY
    for pattern, kind in _BY_HEAD.items():
        if re.match(pattern, head):
            return kind
    return _NO_HEADER if _starts_without_header(head) else None


def _starts_without_header(head: str) -> bool:
    """Whether most of the first lines have several cells, and each such a number or an id."""
    if head.lstrip().startswith(("{", "[", "<")):
        return False
    lines = [line for line in head.splitlines()[:HEADER_WITHIN] if line.strip()]
    if len(head) == _HEAD:
        del lines[-1:]  # it may be cut short
    split = (re.split("[\t,;|]", line.replace('"', "")) for line in lines)
    rows = [cells for cells in split if len(cells) > 1]
    has_values = all(any(is_number(cell) or is_id(cell) for cell in cells) for cells in rows)
    return has_values and 2 * len(rows) > len(lines)
