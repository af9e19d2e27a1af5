"""The worklist as a sheet: a row for each form, which the lead fills in and brings back."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from entaudit.annotation.verdicts import Verdict
from entaudit.audit.error_groups import ErrorGroup, LinkedForm
from entaudit.audit.fixes import Correction, Fixes, FormFix, Stage, only_these
from entaudit.audit.records import Records
from entaudit.corpus.context import context
from entaudit.corpus.identity import Identity
from entaudit.corpus.model import NIL
from entaudit.corpus.patch.patch_file import read_table
from entaudit.errors import EntauditError, InputError
from entaudit.files import floats
from entaudit.files.cells import may_be_altered, same_cell
from entaudit.files.sheets import MISSING_VALUES
from entaudit.files.table_writer import write_rows
from entaudit.files.writing import digest

EXAMPLES, REACH = 3, 80
_SCOPES = ("all", "errors", "none")
_TO_FILL = ("fix", "replacement")
_COLUMNS = (
    *("form", "label", "concept", "concept_name", "links", "wrong", "too_general", "correct"),
    *("context", "so_far", "proposed", "proposed_name", "fix", "replacement", "ref"),
)
# The version, the audit, the form's first link, a digest of the work on it, and the proposal.
_REF = re.compile(r"w1/(\w+)/(\d{1,18})/(\w+)/(.*)")
_BLANK = ("", *MISSING_VALUES)


@dataclass(frozen=True)
class Confirmed:
    """What became of a sheet's rows."""

    confirmed: int
    unchanged: int
    blank: int
    superseded: list[int]
    """The lines that were left out, since their forms have been worked on since."""


class _Row(NamedTuple):
    line: int
    position: int
    work: str
    proposed: str
    cells: Mapping[str, str]


class FixSheet:
    def __init__(self, records: Records, fixes: Fixes) -> None:
        self._records, self._fixes = records, fixes
        self._identity = records.store.fact("identity")

    def write(self, path: Path, forms: Sequence[LinkedForm]) -> None:
        with self._records.current():
            current, history = self._fixes.current(), self._history()
        shown = [form.in_order()[:EXAMPLES] for form in forms]
        links = iter(self._records.sampled.links(p for some in shown for p in some))
        name = self._records.catalogue.name

        def row(form: LinkedForm, examples: list[int]) -> dict[str, object]:
            own = Counter(current[p] for p in form.positions.tolist() if p in current)
            patched = (correction.replacement for correction in own if correction.patched)
            named = self._fixes.identity.grouped(patched, form.label)
            proposed = named[0][-1] if len(named) == 1 else ""
            stages = Counter(f"{c.stage} {c.replacement}".strip() for c in own.elements())
            kinds = Counter(form.found.values())
            return {
                **{"form": form.form, "label": form.label, "concept": form.concept},
                "concept_name": name(form.concept, form.label),
                "links": form.links,
                "wrong": kinds[Verdict.WRONG],
                "too_general": kinds[Verdict.TOO_GENERAL],
                "correct": len(form.accepted),
                "context": "\n".join(filter(None, [context(next(links), REACH) for _ in examples])),
                "so_far": "; ".join(f"{count} {stage}" for stage, count in stages.items()),
                "proposed": proposed,
                "proposed_name": proposed and name(proposed, form.label),
                "ref": f"w1/{self._identity}/{form.positions[0]}/{_work(form, history)}/{proposed}",
            }

        write_rows(path, _COLUMNS, map(row, forms, shown), {"fix": _SCOPES})

    def read(self, path: Path, author: str, overwrite: bool) -> Confirmed:
        read = list(read_table(path, ("ref", *_TO_FILL), _COLUMNS, self._row, _TO_FILL))
        rows, fixes, store = [row for row in read if row], self._fixes, self._records.store
        if self._records.snapshot.takes_for_floats(row.cells["replacement"] for row in rows):
            rows = list(map(_with_whole_replacement, rows))
        fixes.errors.concepts(fixes.groups())  # The corpus is read before others must wait.
        with store.transaction():
            forms = {
                int(form.positions[0]): (form, concept.error)
                for concept in fixes.errors.concepts(fixes.groups())
                for form in concept.forms
            }
            current, history = fixes.current(), self._history()
            wanted: dict[int, tuple[int, FormFix]] = {}
            new, superseded = {}, []
            for row in rows:
                form, error = forms.get(row.position, (None, None))
                if not form or not error or not _still_applies(row, form, error):
                    superseded.append(row.line)
                    continue
                stale = row.work != _work(form, history)
                try:
                    fix = self._fix(row, form, error.link.position, current, stale)
                except (ValueError, EntauditError) as fault:
                    raise InputError(path, str(fault), row.line) from None
                line, first = wanted.setdefault(row.position, (row.line, fix))
                if first != fix:
                    problem = f"line {line} fixes {form.form!r} differently. Keep one of the rows."
                    raise InputError(path, problem, row.line)
                if _changes(fix, current, fixes.identity):
                    if stale and not overwrite:
                        superseded.append(row.line)
                    else:
                        new[row.position] = fix
            for fix in new.values():
                fixes.record([fix], author)
            if not superseded:
                store.note_file(digest(path))
        unchanged = len(rows) - len(new) - len(superseded)
        return Confirmed(len(new), unchanged, len(read) - len(rows), superseded)

    def _row(self, line: int, cells: dict[str, str]) -> _Row | None:
        scope, new = ("" if cells[n] in _BLANK else cells[n] for n in _TO_FILL)
        if not scope and not new:
            return None
        if scope.lower() not in ("", *_SCOPES):
            raise ValueError(f"the column fix takes all, errors or none, not {scope[:50]!r}.")
        ref = _REF.fullmatch(cells["ref"])
        if not ref:
            raise ValueError("the row's ref is missing or changed. Write the worklist again.")
        if ref[1] != self._identity:
            raise ValueError("this row is from another audit's worklist.")
        if scope.lower() == "errors" and cells.get("wrong") == cells.get("too_general") == "0":
            form = cells.get("form", "")[:50]
            raise ValueError(
                f"no link of the form {form!r} is judged an error, so that fixes none."
            )
        given = {"fix": scope.lower(), "replacement": new}
        return _Row(line, int(ref[2]), ref[3], ref[4], cells | given)

    def _fix(
        self,
        row: _Row,
        form: LinkedForm,
        error: int,
        current: Mapping[int, Correction],
        stale: bool,
    ) -> FormFix:
        """`error` is one of the concept's, for a form that has none."""
        shown, scope = " ".join(row.cells.get("form", "").split()), row.cells["fix"]
        if shown and not same_cell(unicodedata.normalize("NFC", shown).lower(), form.form):
            raise ValueError(
                f"the row says {shown[:80]!r}, but its ref is that of {form.form!r}. If only some "
                "columns were sorted, write the worklist again."
            )
        error = next(iter(form.found), error)
        if scope == "none":
            if row.cells["replacement"]:
                raise ValueError("the fix is none, but there is a replacement. Empty one of them.")
            return only_these(form, set(), "", error, current, self._fixes.identity)
        if not scope and form.accepted and not stale:
            raise ValueError(
                f"{form.form!r} was also judged correct. Say under fix: all or errors."
            )
        chosen = set(form.found) if scope == "errors" else form.fixable
        replacement = self._replacement(row, form)
        return only_these(form, chosen, replacement, error, current, self._fixes.identity)

    def _replacement(self, row: _Row, form: LinkedForm) -> str:
        new, old = row.cells["replacement"], row.cells.get("concept", form.concept)
        shown = row.cells.get("proposed", "")
        if not new and shown not in _BLANK and not same_cell(shown, row.proposed):
            raise ValueError("the cell proposed has been edited. Put the id under replacement.")
        if row.proposed and (not new or same_cell(new, row.proposed)):
            return row.proposed
        if not new:
            raise ValueError(f"nothing is proposed, so name a replacement, or write {NIL}.")
        kept = old in (form.concept, floats.as_float(form.concept))
        if not kept and same_cell(old, form.concept) and may_be_altered(new):
            raise ValueError(
                f"a spreadsheet has turned the concept {form.concept!r} into {old!r}, and may "
                f"have altered {new!r} too. Write the worklist as xlsx, which keeps ids as text."
            )
        if not self._fixes.replacements.vetted([(new, form.label)]):
            raise ValueError(
                f"{new[:80]!r} is not in the catalogue, and not shaped like the corpus's ids. Give "
                f"an id or {NIL}, or confirm this one on the worklist's page."
            )
        return NIL if new.upper() == NIL else new

    def _history(self) -> dict[int, tuple[int, int]]:
        """Each link's latest fix, and how many of its fixes have been undone."""
        rows = self._records.store.execute("""SELECT position, max(id), count(undone)
            FROM fixes JOIN fixed_links ON fix = id GROUP BY position""")
        return {position: (latest, undone) for position, latest, undone in rows}


def _with_whole_replacement(row: _Row) -> _Row:
    whole = floats.as_whole(row.cells["replacement"])
    return row._replace(cells={**row.cells, "replacement": whole})


def _work(form: LinkedForm, history: Mapping[int, tuple[int, int]]) -> str:
    """Changes with any fix or undo, and with the links judged correct. More errors are no news."""
    fixes = [history[p] for p in form.positions.tolist() if p in history]
    return sha256(json.dumps([fixes, form.accepted]).encode()).hexdigest()[:10]


def _still_applies(row: _Row, form: LinkedForm, error: ErrorGroup) -> bool:
    """Whether the verdicts leave a row anything to fix."""
    if row.cells["fix"] == "none":
        return True
    return bool(error.found and (form.found if row.cells["fix"] == "errors" else form.fixable))


def _changes(fix: FormFix, current: Mapping[int, Correction], identity: Identity) -> bool:
    """Whether a fix would leave any of its links otherwise than it is."""

    def stands(now: Correction, applied: bool) -> bool:
        if applied:
            return now.stage is Stage.FIXED and identity.same(now.replacement, fix.replacement)
        return now.stage is Stage.LEFT

    return not all(p in current and stands(current[p], applied) for p, applied in fix.links.items())
