"""Find the documents in INCEpTION's files, and tell whose version of which document each is.

A project's export has `annotation/DOCUMENT/USER.ext` and `curation/DOCUMENT/CURATION_USER.ext`,
where the file may be a zip of its own. Its other folders hold copies, such as the sources. Some
releases name these files as temporary ones, with a random number.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePath, PurePosixPath
from typing import NamedTuple

from entaudit.corpus.formats import expecting
from entaudit.files.archives import members
from entaudit.files.jsonstream import JsonStream
from entaudit.files.streams import Readable, open_text, suffix

PROJECT_FILE = re.compile(r"exportedproject\d*\.json")
CURATED, INITIAL = "CURATION_USER", "INITIAL_CAS"

_FOLDERS = ("annotation", "curation")
_FILE_NAME = re.compile(r"\.(?!zip$)[A-Za-z]\w*$")
_ENDING = re.compile(r"(?i)\.(?:zip|xmi|tsv)(?:\.gz)?$")
_ANONYMOUS_ZIP = re.compile(r"webanno\d+export|inception-document\d+")
_RANDOM_NUMBER = re.compile(r"[1-9][0-9]{11,19}")

_Users = Mapping[str, set[str]]
"""The annotators that a project file lists for each document."""


class Version(NamedTuple):
    """`annotator` is empty for a file outside an export. `place` tells it from all others."""

    place: str
    doc_id: str
    annotator: str


def versions(path: Path, name: str, is_project: bool) -> Iterator[tuple[Version, Readable]]:
    """`is_project` says that an archive has a project file, and so only two folders that count."""
    if PROJECT_FILE.fullmatch(path.name):
        users = _users(path)
        files = (file for folder in _FOLDERS for file in sorted(path.parent.glob(f"{folder}/*/*")))
        for file in filter(Path.is_file, files):
            if _may_hold_documents(file.relative_to(path.parent)):
                yield from _in_file(file, file.name, False, True, users)
    else:
        users = {}
        if is_project:
            for project in members(path, lambda inside: bool(PROJECT_FILE.fullmatch(inside.name))):
                users |= _users(project)
        yield from _in_file(path, name, is_project, False, users)


def _users(project: Readable) -> dict[str, set[str]]:
    users = defaultdict(set)
    with open_text(project, "utf-8") as text:
        stream = JsonStream(Path(str(project)), text)
        for _ in stream.only("annotation_documents") if stream.peek() else ():
            for line, entry in stream.records():
                with expecting("INCEpTION project file", project, line):
                    users[entry["name"]].add(entry["user"])
    return users


def _without_random_number(name: str, users: set[str]) -> str:
    """The one user whose name, with a random 64-bit number after it, is this one."""
    fitting = [
        user
        for user in {*users, CURATED, INITIAL}
        if name.startswith(user)
        and _RANDOM_NUMBER.fullmatch(number := name[len(user) :])
        and int(number) < 1 << 64
    ]
    return fitting[0] if len(fitting) == 1 and name not in users else name


def exported_as(path: PurePath, certain: bool) -> tuple[str, str] | None:
    """The document and the annotator that a path names, if it is laid out as in an export."""
    parts = path.parts
    # The file may lie in a zip, or in the folder that the zip was unpacked to.
    for at in (len(parts) - 3, len(parts) - 4):
        if at >= 0 and parts[at] in _FOLDERS and (certain or _FILE_NAME.search(parts[at + 1])):
            user = _ENDING.sub("", parts[at + 2])
            if _ANONYMOUS_ZIP.fullmatch(user):
                user = _ENDING.sub("", parts[-1])
            return parts[at + 1], CURATED if parts[at] == "curation" else user
    if len(parts) > 1 and path.stem in (CURATED, INITIAL):
        return parts[-2], path.stem
    return None


def _in_file(
    path: Path, name: str, is_project: bool, certain: bool, users: _Users
) -> Iterator[tuple[Version, Readable]]:
    whole = path.absolute()
    if suffix(path) != ".zip":
        yield _version(whole, PurePosixPath(name), certain, users), path
        return

    def wanted(inside: PurePosixPath) -> bool:
        if not _may_hold_documents(inside):
            return False
        # The source of a document may be annotated too, but an annotator's version includes that.
        return not is_project or bool(exported_as(inside, True))

    for member in members(path, wanted):
        yield _version(whole / member.inside, member.inside, certain or is_project, users), member


def _version(whole: Path, name: PurePosixPath, certain: bool, users: _Users) -> Version:
    document, annotator = exported_as(whole, certain) or (name.as_posix(), "")
    annotator = _without_random_number(annotator, users.get(document, set()))
    return Version(str(whole), _without_endings(document), annotator)


def _without_endings(name: str) -> str:
    """`note.txt`, `note.tsv` and `note.txt.xmi` are one document."""
    return re.sub(r"(?i)(?<=.)(?:\.(?:txt|xmi|tsv|gz))+$", "", name)


def _may_hold_documents(name: PurePath) -> bool:
    hidden = any(part.startswith((".", "__MACOSX")) for part in name.parts)
    return not hidden and name.suffix.lower() in (".xmi", ".tsv", ".zip")
