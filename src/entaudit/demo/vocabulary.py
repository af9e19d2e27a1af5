"""The demo's concepts, read from `concepts.txt`."""

from dataclasses import dataclass
from importlib.resources import files


@dataclass(frozen=True)
class Term:
    id: str
    forms: tuple[str, ...]
    """The name, then the synonyms, commonest first."""
    abbreviation: str
    definition: str
    ancestors: tuple["Term", ...]
    """From the top of the hierarchy down to the parent."""

    @property
    def name(self) -> str:
        return self.forms[0]

    @property
    def label(self) -> str:
        return (*self.ancestors, self)[0].name.capitalize()


def read_terms() -> dict[str, Term]:
    """Every concept, by name."""
    terms: dict[str, Term] = {}
    path: tuple[Term, ...] = ()
    for line in files("entaudit.demo").joinpath("concepts.txt").read_text("utf-8").splitlines():
        if line.startswith("#"):
            continue
        names, definition = line.strip().split(" | ")
        forms, _, abbreviation = names.partition("; *")
        ancestors = path[: len(line) - len(line.lstrip())]
        concept_id = f"DEMO:{len(terms) + 1:04}"
        term = Term(concept_id, tuple(forms.split("; ")), abbreviation, definition, ancestors)
        terms[term.name] = term
        path = (*ancestors, term)
    return terms
