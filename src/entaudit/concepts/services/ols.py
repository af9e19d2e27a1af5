"""EMBL-EBI's Ontology Lookup Service, for the OBO ontologies and EFO. It publishes no limit."""

from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

from entaudit.concepts.entry import ConceptEntry
from entaudit.concepts.identifiers import ontology_uri
from entaudit.concepts.services import Answers
from entaudit.concepts.services._client import MOST_PAGES, Api, ServiceClient, ServiceError, texts

API = Api("OLS", "https://www.ebi.ac.uk/ols4/api", batch=1, interval=0.2)

_WELL_KNOWN = "http://purl.obolibrary.org/obo/BFO_0000001"


def code(concept_id: str) -> str | None:
    uri = ontology_uri(concept_id)
    return None if uri is None or "/NCBITaxon_" in uri else uri


def fetch(client: ServiceClient, codes: Sequence[str]) -> Answers:
    return {uri: _entry(client, uri) for uri in codes}


def is_at_address(client: ServiceClient) -> bool:
    """Any page of terms shows that, even an empty one: a private instance has few ontologies."""
    status, content = client.get("/terms", {"iri": _WELL_KNOWN, "size": 1})
    return status == 200 and "page" in content


def _entry(client: ServiceClient, uri: str) -> ConceptEntry | None:
    # Each ontology that imports a term lists it too, often with less said of it.
    term = None
    for found in _terms(client, "/terms", iri=uri):
        if found["iri"] != uri:
            raise ServiceError("it answers with another term")
        term = term or found
        if found.get("is_defining_ontology"):
            term = found
            break
    if term is None:
        return None
    ontology, twice = quote(term["ontology_name"], safe=""), quote(quote(uri, safe=""), safe="")
    above = f"/ontologies/{ontology}/terms/{twice}/parents"
    parents = [] if term.get("is_root") else list(_terms(client, above))
    label = term["label"] if term["label"] != term.get("short_form") else ""
    return ConceptEntry(
        uri,
        texts([label, *(term.get("synonyms") or ())]),
        texts(term.get("description") or ()),
        [_reference(p) for p in parents if not p["iri"].endswith("owl#Thing")],
        [(successor, "") for successor in texts([term.get("term_replaced_by")])],
        obsolete=bool(term.get("is_obsolete")),
    )


def _reference(term: Any) -> tuple[str, str]:
    return texts([term.get("obo_id"), term["iri"]])[0], "".join(texts([term["label"]]))


def _terms(client: ServiceClient, path: str, **parameters: str) -> Iterator[Any]:
    for page in range(MOST_PAGES):
        status, content = client.get(path, {**parameters, "size": 100, "page": page})
        if status == 404:
            return
        if content["page"]["totalElements"]:
            yield from content["_embedded"]["terms"]
        if page + 1 >= content["page"]["totalPages"]:
            return
