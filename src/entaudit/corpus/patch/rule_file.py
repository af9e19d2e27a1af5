"""Rules: a table of forms, labels and concepts, each with the concept that should replace it."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from entaudit.corpus import sql
from entaudit.corpus.identity import BY_SPELLING, Identity
from entaudit.corpus.patch import patch_file
from entaudit.corpus.snapshot import schema
from entaudit.corpus.verdict_words import yes_or_no
from entaudit.errors import InputError
from entaudit.files.table_reader import read_layout
from entaudit.files.table_writer import write_rows

ANY_LABEL = "*"
_REQUIRED = ("form", "concept", "replacement")
_TEXTS = ("form", "label", "concept", "replacement")
_DECISIVE = ("label", "use", "confirmed")
_WRITTEN = (
    *(*_TEXTS, "use", "note", "concept_name", "replacement_name", "fixed", "links"),
    *("confirmed", "as_written", "format_version"),
)


class Rule(NamedTuple):
    form: str
    label: str
    concept: str
    replacement: str
    use: bool = True
    line: int = 0
    confirmed: bool = False
    """Whether the replacement is vouched for, so that it need not look like an id."""


def write_rules(path: Path, rules: Iterable[tuple[Rule, Mapping[str, object]]]) -> None:
    """Each comes with the cells that are there only to be read."""

    def row(rule: Rule, remarks: Mapping[str, object]) -> dict[str, object]:
        cells = {name: getattr(rule, name) for name in _TEXTS}
        return {
            **cells,
            **remarks,
            "use": "yes" if rule.use else "no",
            "confirmed": rule.replacement,
            "as_written": patch_file.as_written(cells),
            "format_version": patch_file.FORMAT_VERSION,
        }

    write_rows(path, _WRITTEN, (row(*rule) for rule in rules), {"use": ["yes", "no"]})


def holds_rules(path: Path) -> bool:
    with patch_file.in_utf8(path):
        return read_layout(path, patch_file.REQUIRED, _REQUIRED).required == _REQUIRED


def read_rules(path: Path, identity: Identity = BY_SPELLING) -> list[Rule]:
    """Read rules, with forms as a corpus has them. Those that conflict or chain are refused."""
    read = list(patch_file.read_table(path, _REQUIRED, _WRITTEN, _rule, _DECISIVE))
    query = f"""SELECT {schema.normalised("form")} FROM (SELECT {sql.strings(r.form for r in read)}
        AS form, {sql.numbers(range(len(read)))} AS i) ORDER BY i"""
    with sql.connect() as db:
        forms = db.execute(query).fetchall()
    rules = [rule._replace(form=form) for rule, (form,) in zip(read, forms, strict=True)]
    _refuse_conflicts(path, rules, identity)
    for rule, then in chains(rules, identity):
        problem = (
            f"this rule links {rule.form!r} to {rule.replacement!r}, which line {then.line} "
            "replaces in turn, so a second run would change it again. Give this rule the concept "
            "that should stay, or drop one of the two."
        )
        raise InputError(path, problem, rule.line)
    return rules


def _refuse_conflicts(path: Path, rules: Sequence[Rule], identity: Identity) -> None:
    """Refuse a rule that changes nothing, or that gives another rule's links another concept."""
    seen = defaultdict[tuple[str, str], list[Rule]](list)
    for rule in rules:
        if identity.same(rule.concept, rule.replacement, rule.label):
            raise InputError(path, "the replacement is the concept that it replaces.", rule.line)
        if not rule.use:
            continue
        for first in seen[rule.form, rule.label.lower()]:
            same_links = identity.same(first.concept, rule.concept, rule.label)
            if same_links and not identity.same(first.replacement, rule.replacement, rule.label):
                problem = f"line {first.line} gives {rule.form!r} another replacement."
                raise InputError(path, f"{problem} Keep one of the rules.", rule.line)
        seen[rule.form, rule.label.lower()].append(rule)


def chains(rules: Sequence[Rule], identity: Identity) -> Iterator[tuple[Rule, Rule]]:
    """Each rule in use whose result another would change, with that other."""
    used, of_form = [rule for rule in rules if rule.use], defaultdict(list)
    for rule in used:
        of_form[rule.form].append(rule)
    for rule in used:
        for then in of_form[rule.form]:
            meet = ANY_LABEL in (rule.label, then.label) or rule.label.lower() == then.label.lower()
            if meet and identity.same(rule.replacement, then.concept, rule.label, then.label):
                yield rule, then


def _rule(line: int, cells: dict[str, str]) -> Rule:
    form, concept, use = cells["form"], cells["concept"], cells.get("use", "yes")
    if "fix" in cells and "ref" in cells:
        raise ValueError("this is a worklist. Bring it back with `entaudit confirm`.")
    if not form or not concept:
        raise ValueError("a rule needs a form, and the concept that it replaces.")
    if (in_use := yes_or_no(use)) is None:
        raise ValueError(f"the column use takes yes or no, not {use[:50]!r}.")
    new = patch_file.replacement_in(cells["replacement"])
    label = unicodedata.normalize("NFC", cells.get("label", ANY_LABEL))
    return Rule(form, label, concept, new, in_use, line, patch_file.is_confirmed(cells))
