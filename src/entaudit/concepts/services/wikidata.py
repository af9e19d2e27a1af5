"""Wikidata's `wbgetentities`, which takes 50 ids. Its etiquette asks for one request at a time."""

from collections.abc import Sequence
from typing import Any

from entaudit.concepts.entry import ConceptEntry
from entaudit.concepts.services import Answers
from entaudit.concepts.services._client import Api, ServiceClient, code_in, texts

API = Api("Wikidata", "https://www.wikidata.org/w/api.php", batch=50, interval=1)
ANONYMOUS_INTERVAL = 6
"""Wikimedia allows far less to a client whose User-Agent gives no contact."""
_LANGUAGES = ("en", "mul")  # the second is the default for all languages


def code(concept_id: str) -> str | None:
    return code_in(concept_id, "Wikidata", r"Q[1-9]\d{0,9}")


def fetch(client: ServiceClient, codes: Sequence[str]) -> Answers:
    entities = _entities(client, list(codes), languages="|".join(_LANGUAGES))
    if unnamed := [q for q, entity in entities.items() if entity and not entity.get("labels")]:
        entities |= _entities(client, unnamed)
    return {q: entity and _entry(q, entity) for q, entity in entities.items()}


def is_at_address(client: ServiceClient) -> bool:
    """It says in words of its own that it lacks an id."""
    return True


def _entities(client: ServiceClient, ids: list[str], **more: str) -> dict[str, Any]:
    entities: dict[str, Any] = {}
    while asked := [q for q in ids if q not in entities]:
        query = {"action": "wbgetentities", "props": "labels|descriptions|aliases", **more}
        _, content = client.get("", {**query, "ids": "|".join(asked), "format": "json"})
        if not client.contact:
            client.pause(ANONYMOUS_INTERVAL)
        # A deleted item is marked as missing, but one that never was fails the whole request.
        error = content.get("error", {})
        if error.get("code") == "no-such-entity" and error["id"] in asked:
            entities[error["id"]] = None
            continue
        for key, entity in content["entities"].items():
            for q in {key, entity.get("redirects", {}).get("from")}.intersection(asked):
                entities[q] = None if "missing" in entity else entity
        break
    return entities


def _entry(q: str, entity: Any) -> ConceptEntry:
    # PHP writes an empty object as a list.
    labels, descriptions, aliases = (
        entity.get(k) or {} for k in ("labels", "descriptions", "aliases")
    )
    languages = [name for name in _LANGUAGES if name in labels] or list(labels)[:3]
    others = [alias for name in (*_LANGUAGES, *languages) for alias in aliases.get(name, ())]
    said = [descriptions[name] for name in (*_LANGUAGES, *languages) if name in descriptions]
    names = texts(term["value"] for term in [labels[name] for name in languages] + others)
    merged_into = [(t, "".join(names[:1])) for t in texts([entity["id"]]) if t != q]
    definitions = texts(term["value"] for term in said[:1])
    return ConceptEntry(q, names, definitions, (), merged_into, obsolete=bool(merged_into))
