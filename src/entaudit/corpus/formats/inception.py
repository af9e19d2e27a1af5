"""INCEpTION and WebAnno: TSV 3 and UIMA XMI, alone or in a project's export.

Of a document's versions, only one is read.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from entaudit.concepts.readers._xml import root_name
from entaudit.corpus.formats import PeerFiles, ReadOptions, _uima, _webanno
from entaudit.corpus.formats._inception_export import (
    CURATED,
    INITIAL,
    PROJECT_FILE,
    Version,
    exported_as,
    versions,
)
from entaudit.corpus.formats._layer_choice import Chosen, LayerSurvey
from entaudit.corpus.formats._layers import Layered, no_annotator, note, records, text_id
from entaudit.corpus.model import Ignored, Record
from entaudit.errors import InputError
from entaudit.files.archives import members, names_in
from entaudit.files.streams import Readable, read_head, suffix

NAMES = ("inception", "webanno", "xmi", "uima")
PRIORITY = 45
COLUMNS = ("concept", "label", "layer", "annotator")
MENTION = "a span in a layer of named entities or in a custom layer"

_OTHER_VERSIONS = (
    "other versions of documents, as the curated or else the fullest was read; "
    "`columns` annotator=NAME reads one annotator's"
)


class _Plan(NamedTuple):
    """By a version's place: why it is left out, whose it is, and its id if files share a name."""

    left_out: dict[str, str]
    annotators: dict[str, str]
    doc_ids: dict[str, str]
    chosen: Chosen | None


def recognise(path: Path, head: str) -> bool:
    if suffix(path) == ".zip":
        return _holds_documents(path)
    return bool(PROJECT_FILE.fullmatch(path.name) or _webanno.HEADER.match(head)) or _is_xmi(head)


def read(path: Path, options: ReadOptions) -> Iterator[Record]:
    plan = options.peers.once("versions", partial(_plan, options))
    for version, file in _versions([(path, options.name)]):
        # A file that is given for its texts must yield some.
        if version.place in plan.left_out and not options.texts_only:
            yield Ignored(plan.left_out[version.place])
            continue
        found = _parse(file, plan.doc_ids.get(version.place, version.doc_id), options)
        annotator = plan.annotators.get(version.place)
        extra = {"annotator": annotator} if annotator else {}
        yield from records(found._replace(extra=extra), plan.chosen)


def _is_xmi(head: str) -> bool:
    """UML is saved as XMI too, but has none of UIMA's namespaces."""
    return root_name(head) == "XMI" and "http:///" in head.replace("\0", "")


def _is_project(names: list[str]) -> bool:
    return any(PROJECT_FILE.fullmatch(name.rpartition("/")[2]) for name in names)


def _holds_documents(path: Path) -> bool:
    try:
        names = names_in(path)
        files = list(map(PurePosixPath, names))
        if _is_project(names) or any(
            file.suffix.lower() == ".xmi" or (file.suffix == ".zip" and exported_as(file, False))
            for file in files
        ):
            return True
        tables = members(path, lambda file: file.suffix.lower() == ".tsv")
        return any(_webanno.HEADER.match(read_head(file, "utf-8")) for file in islice(tables, 3))
    except InputError:
        return False


def _versions(files: PeerFiles) -> Iterator[tuple[Version, Readable]]:
    for path, name in files:
        found = versions(path, name, suffix(path) == ".zip" and _is_project(names_in(path)))
        if (first := next(found, None)) is None:
            raise InputError(
                path,
                "this holds no WebAnno TSV 3 or UIMA XMI. In INCEpTION, export the project again "
                "with one of them as its secondary format.",
            )
        yield first
        yield from found


def _parse(file: Readable, doc_id: str, options: ReadOptions) -> Layered:
    is_xml = suffix(file) == ".xmi" or (
        suffix(file) != ".tsv" and _is_xmi(read_head(file, options.encoding))
    )
    parse = _uima.parse if is_xml else _webanno.parse
    return parse(file, options.encoding, doc_id)


def _plan(options: ReadOptions, files: PeerFiles) -> _Plan:
    """The curated version stands. Without one, the version with the most mentions does."""
    by_name: dict[str, list[Version]] = defaultdict(list)
    for version in {version.place: version for version, _ in _versions(files)}.values():
        by_name[_base(version)].append(version)
    # Outside an export, each annotator's files are usually in a folder of their own.
    has_copies = any(len(group) > 1 for group in by_name.values())
    annotators = {
        version.place: version.annotator or Path(version.place).parent.name * has_copies
        for group in by_name.values()
        for version in group
    }
    left_out = _not_in_question(files[0][0], by_name, annotators, options.columns.get("annotator"))
    groups = [[v for v in g if v.place not in left_out] for g in by_name.values() if len(g) > 1]
    rivals = {version.place for group in groups if len(group) > 1 for version in group}
    survey, sizes, texts = LayerSurvey(), {}, {}
    for version, file in _versions(files):
        place, settled = version.place, options.texts_only or survey.has_enough(options.columns)
        if settled and not rivals:
            break
        if place not in left_out and (place in rivals or not settled):
            rivals.discard(place)
            note(survey, found := _parse(file, version.doc_id, options))
            sizes[place] = Counter({name: len(marked) for name, marked in found.layers.items()})
            texts[place] = text_id("".join(found.document.text.split()))
    chosen = None if options.texts_only else survey.choose(files[0][0], options.columns)
    doc_ids = {}
    for group in groups:
        if chosen and len(group) > 1:
            group.sort(key=lambda version: -sum(sizes[version.place][name] for name in chosen))
        # Files of one name are versions of one document only if they have one text.
        kept = {texts.get(version.place): version for version in reversed(group)}
        left_out |= {v.place: _OTHER_VERSIONS for v in group if v not in kept.values()}
        shared = Counter(version.doc_id for version in kept.values())
        for text, version in kept.items():
            own = version.doc_id + f"~{text}" * (shared[version.doc_id] > 1)
            doc_ids[version.place] = own if len(kept) > 1 else _base(version)
    return _Plan(left_out, annotators, doc_ids, chosen)


def _base(version: Version) -> str:
    return version.doc_id.rpartition("/")[2]


def _not_in_question(
    path: Path, by_name: dict[str, list[Version]], annotators: dict[str, str], wanted: str | None
) -> dict[str, str]:
    if wanted:
        others = [place for place, name in annotators.items() if name.lower() != wanted]
        if len(others) == len(annotators):
            raise no_annotator(path, wanted, filter(None, annotators.values()))
        return dict.fromkeys(others, f"versions of documents by others than {wanted}")
    left_out = {}
    is_begun = any(name != INITIAL for name in annotators.values())
    for group in by_name.values():
        names = {version.annotator for version in group}
        for version in group:
            if version.annotator == INITIAL and is_begun:
                untouched = f"documents that nobody annotated; `columns` annotator={INITIAL} reads "
                reason = _OTHER_VERSIONS if len(names) > 1 else f"{untouched}them as imported"
                left_out[version.place] = reason
            elif CURATED in names and version.annotator != CURATED:
                left_out[version.place] = _OTHER_VERSIONS
    return left_out
