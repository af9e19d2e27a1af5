"""Find the links of a corpus that each rule changes."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from entaudit.corpus import sql
from entaudit.corpus.identity import Identity
from entaudit.corpus.model import Edit
from entaudit.corpus.patch.locate import Located
from entaudit.corpus.patch.rule_file import ANY_LABEL, Rule
from entaudit.corpus.patch.spellings import Spellings
from entaudit.corpus.snapshot import schema
from entaudit.corpus.snapshot.folder import Snapshot

EXAMPLES = 3


@dataclass
class RuleUse:
    """A rule, and what it touched."""

    form: str
    label: str
    concept: str
    replacement: str
    use: bool
    line: int
    changed: int = 0
    already: int = 0
    """The links of its form and label that had its replacement before."""
    withheld: int = 0
    """The links that it would change, if it is not in use."""
    examples: list[str] = field(default_factory=list)
    """Where the first changed links are."""


def match_rules(
    rules: Sequence[Rule],
    snapshot: Snapshot,
    files: Sequence[Path],
    counts: Sequence[int] = (),
    identity: Identity | None = None,
) -> tuple[Located, list[RuleUse]]:
    """The edits that rules make, and what each rule touched.

    `counts` has the links that each row stands for, if those are several.
    """
    identity = identity or Identity(statements=[snapshot.statements()])
    uses = [RuleUse(r.form, r.label, r.concept, r.replacement, r.use, r.line) for r in rules]
    spellings = Spellings(snapshot, identity)
    used = spellings.of(concept for rule in rules for concept in (rule.concept, rule.replacement))
    spelt = spellings.spelt((rule.replacement, old) for rule in rules for old in used[rule.concept])
    of_form = defaultdict(list)
    # A rule for one label goes before one for any.
    for use in sorted(uses, key=lambda use: use.label == ANY_LABEL):
        of_form[use.form].append(use)

    @cache
    def fitting(form: str, label: str, concept: str) -> tuple[list[RuleUse], list[RuleUse]]:
        """The rules that take such a link's concept away, and those that give it."""
        own = [use for use in of_form[form] if use.label.lower() in (ANY_LABEL, label.lower())]
        named = {c for use in own for c in (use.concept, use.replacement) if concept in used[c]}
        same = {c for c in named if identity.same(c, concept, label)}
        taking = [use for use in own if use.concept in same]
        return taking, [use for use in own if use.replacement in same]

    query = f"""SELECT file, row, coalesce(line, 0), form, label, concept
        FROM {schema.mentions(snapshot.folder)}
        WHERE form IN (SELECT {sql.strings({rule.form for rule in rules})})
            AND concept IN (SELECT {sql.strings({old for some in used.values() for old in some})})
        ORDER BY file, row"""
    edits, kept = defaultdict(list), Counter[tuple[str, str, str]]()
    with snapshot.database() as db:
        for file, row, line, form, label, concept in sql.rows(db, query):
            taking, _ = fitting(form, label, concept)
            if first := next((use for use in taking if use.use), None):
                edits[file].append(Edit(row, line, spelt[first.replacement, concept]))
                first.changed += counts[row] if counts else 1
                if len(first.examples) < EXAMPLES:
                    place = f"line {line}" if line else f"row {row + 1}"
                    first.examples.append(f"{files[file]}, {place}")
            else:
                kept[form, label, concept] += counts[row] if counts else 1
    already = 0
    for (form, label, concept), links in kept.items():
        taking, giving = fitting(form, label, concept)
        for use in taking:
            use.withheld += links
        done = [use for use in giving if use.use]
        already += links if done else 0
        for use in done:
            use.already += links
    return Located(edits, already, 0), uses
