"""Apply a patch or rules to a corpus: one file, several, or folders."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from entaudit.concepts.build import build_catalogue
from entaudit.corpus import sql
from entaudit.corpus.discover import discover, refuse_idle_columns
from entaudit.corpus.formats import Copy, Rewriter, formats
from entaudit.corpus.formats._splicing import copy_rewriting
from entaudit.corpus.identity import BY_SPELLING, Identity, IdStatements
from entaudit.corpus.model import NIL, Edit
from entaudit.corpus.patch.destination import destination
from entaudit.corpus.patch.locate import locate
from entaudit.corpus.patch.patch_file import read_changes
from entaudit.corpus.patch.rule_file import holds_rules, read_rules
from entaudit.corpus.patch.rule_matching import RuleUse, match_rules
from entaudit.corpus.patch.vetting import check_replacements
from entaudit.corpus.snapshot.folder import temporary_snapshot
from entaudit.corpus.source import PathLike, Source
from entaudit.errors import InputError, UsageError
from entaudit.files import floats
from entaudit.files.data_frames import TableLike, path_of, paths_of
from entaudit.files.writing import replacing_in, scratch
from entaudit.progress import Progress, silent


@dataclass(frozen=True)
class Applied:
    changed: int
    """The links with a new concept, or with none."""
    unlinked: int
    """Those of them with none."""
    elsewhere: int
    """The patch's rows that were left out, being for other files."""
    already: int = 0
    """The links that had their replacement before."""
    rules: Sequence[RuleUse] | None = None
    """What each rule touched, if the file holds rules."""


def apply_patch(
    patch: TableLike,
    corpus: TableLike | Sequence[TableLike],
    out: PathLike | None,
    *,
    format: str | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str = "utf-8",
    nil: Sequence[str] = (),
    concepts: Sequence[TableLike] | TableLike = (),
    partial: bool = False,
    dry_run: bool = False,
    force: bool = False,
    progress: Progress = silent,
) -> Applied:
    """Write a corrected copy of `corpus` to `out`, or write nothing if any row does not fit.

    `patch` lists links or rules. `out` is a folder, unless the corpus is one file; with None,
    the changes are only counted. `format`, `columns`, `encoding` and `nil` are as they were for
    the audit. With `partial`, every row whose link is absent is taken to be for another file of
    the audit. `force` replaces files that hold something else. `concepts` are vocabularies whose
    alternative ids then count as the concept itself. With `dry_run`, `out` is checked but not
    written.
    """
    patch, paths = path_of(patch, "patch"), paths_of(corpus, "corpus")
    source = Source(paths, format=format, columns=columns or {}, encoding=encoding, nil=nil)
    refuse_idle_columns([source])
    parts = discover(source)
    for part in parts:
        if not isinstance(part.format, Rewriter) and not part.options.texts_only:
            raise _not_patchable(part.path)
    identity = identity_from(paths_of(concepts, "concepts"), encoding, progress)
    rules = read_rules(patch, identity) if holds_rules(patch) else None
    changes = read_changes(patch) if rules is None else []
    if partial and rules is not None:
        raise UsageError("Rules name no links, so none can be absent. Leave out `partial`.")
    others = {path.parent / c.source for path in paths for c in changes if c.source}
    target = None if out is None else destination(paths, parts, Path(out), [patch, *others])
    files = [(file, part) for part in parts for file in part.files]
    # What the patch calls a concept is one, though it may look like a missing value.
    named = {concept for c in rules or changes for concept in (c.concept, c.replacement)}
    # Ids come from the code that gave them to the audit, so the two cannot drift apart.
    with temporary_snapshot(source, progress, named.__contains__) as snapshot:
        identity, uses = identity.knowing(snapshot.statements()), None
        progress("Finding the patched links", 0, None)
        if rules is None:
            located = locate(changes, patch, snapshot, paths, partial, identity)
        else:
            located, uses = match_rules(rules, snapshot, [f for f, _ in files], identity=identity)
        check_replacements(patch, changes or [r for r in rules or () if r.use], snapshot)
    edits, already, elsewhere = located
    # A whole number among floats would leave a column that no reader can repair.
    for number in edits.keys() & snapshot.float_files:
        edits[number] = list(map(_as_float, edits[number]))
    replacements = [edit.replacement for some in edits.values() for edit in some]
    applied = Applied(len(replacements), replacements.count(NIL), elsewhere, already, uses)
    if target is None or dry_run:
        return applied
    (folder, names), distinct = target, set(replacements)
    with replacing_in(folder, force) as drafts, sql.connect(scratch=drafts) as db:
        for number, (file, part) in enumerate(files):
            progress("Writing the corrected copy", number, len(files))
            if name := names.pop(file, None):
                (draft := drafts / name).parent.mkdir(parents=True, exist_ok=True)
                copy = Copy(file, draft, part.options, edits.get(number, ()), distinct, db)
                if isinstance(part.format, Rewriter):
                    part.format.rewrite(copy)
                else:
                    copy_rewriting(copy)
    return applied


def identity_from(
    vocabularies: Sequence[Path], encoding: str, progress: Progress = silent
) -> Identity:
    """The comparison of concepts that knows these vocabularies' alternative ids."""
    if not vocabularies:
        return BY_SPELLING
    with scratch() as aside:
        catalogue = build_catalogue(vocabularies, aside / "concepts.sqlite", encoding, progress)
        return Identity(statements=[IdStatements(same_as=catalogue.alternative_ids())])


def _as_float(edit: Edit) -> Edit:
    return edit._replace(replacement=floats.as_float(edit.replacement))


def _not_patchable(path: object) -> InputError:
    names = sorted({form.NAMES[0] for form in formats().values() if isinstance(form, Rewriter)})
    return InputError(
        path,
        f"apply corrects the formats {', '.join(names)}. Convert this corpus first, with "
        "`entaudit convert CORPUS -o links.csv`, and apply the patch to links.csv.",
    )
