"""NCBI's ESummary, for Gene and Taxonomy. It allows three requests a second, of 200 ids each."""

from collections.abc import Sequence
from typing import Any

from entaudit.concepts.entry import ConceptEntry
from entaudit.concepts.services import Answers
from entaudit.concepts.services._client import Api, ServiceClient, code_in, texts

API = Api("NCBI", "https://eutils.ncbi.nlm.nih.gov/entrez/eutils", batch=100, interval=0.4)

_DATABASES = {"NCBIGene": "gene", "NCBITaxon": "taxonomy"}


def code(concept_id: str) -> str | None:
    numbers = ((prefix, code_in(concept_id, prefix, r"[1-9]\d{0,9}")) for prefix in _DATABASES)
    return next((f"{prefix}:{number}" for prefix, number in numbers if number), None)


def fetch(client: ServiceClient, codes: Sequence[str]) -> Answers:
    answers: dict[str, ConceptEntry | None] = {}
    for prefix, database in _DATABASES.items():
        ids = {code.partition(":")[2]: code for code in codes if code.startswith(prefix)}
        if not ids:
            continue
        query = {"db": database, "id": ",".join(ids), "retmode": "json", "tool": "entaudit"}
        email = {"email": client.contact} if "@" in client.contact else {}
        summaries = client.get("/esummary.fcgi", query | email)[1]["result"]
        for number in ids.keys() & summaries.keys():
            summary = summaries[number]
            if "error" not in summary:
                answers[ids[number]] = (_gene if database == "gene" else _taxon)(
                    ids[number], summary
                )
            elif summary["error"] == "cannot get document summary":
                answers[ids[number]] = None
    return answers


def is_at_address(client: ServiceClient) -> bool:
    """It says in words of its own that it lacks an id."""
    return True


def _gene(concept_id: str, summary: Any) -> ConceptEntry:
    description, organism = summary.get("description"), summary.get("organism") or {}
    aliases = summary.get("otheraliases", "").split(", ")
    designations = summary.get("otherdesignations", "").split("|")
    facts = texts([description, organism.get("scientificname"), summary.get("maplocation")])
    successor = int(summary.get("currentid") or 0)
    return ConceptEntry(
        concept_id,
        texts([summary["name"], description, *aliases, *designations]),
        texts(["; ".join(facts), summary.get("summary")]),
        replaced_by=[(f"NCBIGene:{successor}", "")] if successor else [],
        obsolete=bool(int(summary.get("status") or 0)),
    )


def _taxon(concept_id: str, summary: Any) -> ConceptEntry:
    successor = int(summary.get("akataxid") or 0)
    return ConceptEntry(
        concept_id,
        texts([summary["scientificname"], summary.get("commonname")]),
        texts(["; ".join(texts([summary.get("rank"), summary.get("division")]))]),
        replaced_by=[(f"NCBITaxon:{successor}", "")] if successor else [],
        obsolete=summary.get("status") == "merged",
    )
