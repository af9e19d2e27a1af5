"""The REST API of UMLS, which needs a licensee's key and allows twenty requests a second."""

from collections.abc import Iterator, Sequence
from typing import Any

from entaudit.concepts.entry import ConceptEntry
from entaudit.concepts.services import Answers
from entaudit.concepts.services._client import MOST_PAGES, Api, ServiceClient, code_in, texts

API = Api("UMLS", "https://uts-ws.nlm.nih.gov/rest", 1, interval=0.06, key_variable="UMLS_API_KEY")

_WELL_KNOWN = "C0009044"  # the example in its documentation
_LANGUAGES = (
    "CZE",
    "DUT",
    "FIN",
    "FRE",
    "GER",
    "ITA",
    "JPN",
    "NOR",
    "POL",
    "POR",
    "RUS",
    "SPA",
    "SWE",
)
"""How the name of a translated source ends."""


def code(concept_id: str) -> str | None:
    return code_in(concept_id, "UMLS", r"C\d{7}")


def fetch(client: ServiceClient, codes: Sequence[str]) -> Answers:
    return {cui: _entry(client, cui) for cui in codes}


def is_at_address(client: ServiceClient) -> bool:
    status, content = client.get(f"/content/current/CUI/{_WELL_KNOWN}", {})
    return status == 200 and "result" in content


def _entry(client: ServiceClient, cui: str) -> ConceptEntry | None:
    # The addresses in its answers are not followed, since the key would go with them.
    path = f"/content/current/CUI/{cui}"
    status, content = client.get(path, {})
    if status == 404:
        return None
    concept = content["result"]
    atoms = _results(client, f"{path}/atoms", language="ENG")
    said = (
        []
        if concept.get("definitions") == "NONE"
        else list(_results(client, f"{path}/definitions"))
    )
    english = [one for one in said if not one["rootSource"].endswith(_LANGUAGES)]
    return ConceptEntry(
        f"UMLS:{cui}",
        texts([concept["name"], *(atom["name"] for atom in atoms)]),
        texts(one["value"] for one in english or said),
    )


def _results(client: ServiceClient, path: str, **parameters: str) -> Iterator[Any]:
    for page in range(1, MOST_PAGES + 1):
        status, content = client.get(path, {**parameters, "pageSize": 100, "pageNumber": page})
        if status == 404:  # how it says that a list is empty
            return
        yield from content["result"]
        if page >= content["pageCount"]:
            return
