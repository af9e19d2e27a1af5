"""MeSH's SPARQL endpoint, which gives at most 1,000 rows an answer. It publishes no rate."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from entaudit.concepts.entry import ConceptEntry
from entaudit.concepts.services import Answers
from entaudit.concepts.services._client import (
    MOST_PAGES,
    Api,
    ServiceClient,
    ServiceError,
    code_in,
    texts,
)

API = Api("MeSH", "https://id.nlm.nih.gov/mesh/sparql", batch=20, interval=0.5)
ROWS = 1000

_MESH = "http://id.nlm.nih.gov/mesh/"
_WELL_KNOWN = "D000001"
_QUERY = """PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
PREFIX mesh: <http://id.nlm.nih.gov/mesh/>
PREFIX v: <http://id.nlm.nih.gov/mesh/vocab#>
SELECT DISTINCT ?record ?role ?text ?other FROM <http://id.nlm.nih.gov/mesh> WHERE {
  VALUES ?record { %s }
  { ?record rdfs:label ?text BIND ("name" AS ?role) }
  UNION { ?record v:active ?text BIND ("active" AS ?role) }
  UNION { ?record v:preferredConcept/v:scopeNote ?text BIND ("definition" AS ?role) }
  UNION { ?record v:note ?text BIND ("note" AS ?role) }
  UNION { ?record (v:preferredConcept|v:concept)/(v:preferredTerm|v:term)/v:prefLabel ?text
    BIND ("synonym" AS ?role) }
  UNION { ?record v:broaderDescriptor|v:preferredMappedTo|v:mappedTo ?other .
    ?other rdfs:label ?text BIND ("parent" AS ?role) }
} ORDER BY ?record ?role ?text ?other"""


def code(concept_id: str) -> str | None:
    return code_in(concept_id, "MESH", r"[CDQ]\d{6}(?:\d{3})?")


def fetch(client: ServiceClient, codes: Sequence[str]) -> Answers:
    said: dict[str, defaultdict[str, list[tuple[str, str]]]] = {c: defaultdict(list) for c in codes}
    for row in _rows(client, _QUERY % " ".join(f"mesh:{code}" for code in codes)):
        said[row["record"]][row["role"]].append((row.get("other", ""), row["text"]))
    return {code: _entry(code, roles) if roles else None for code, roles in said.items()}


def is_at_address(client: ServiceClient) -> bool:
    """Any other SPARQL endpoint would answer the query too, with no rows."""
    return fetch(client, [_WELL_KNOWN])[_WELL_KNOWN] is not None


def _entry(code: str, roles: dict[str, list[tuple[str, str]]]) -> ConceptEntry:
    def values(role: str) -> list[str]:
        return texts(text for _, text in roles[role])

    # A record may be mapped to a descriptor with a qualifier, as in D000001Q000031.
    parents = [
        (f"MESH:{o.partition('Q')[0]}", t.partition("/")[0] if "Q" in o else t)
        for o, t in roles["parent"]
    ]
    return ConceptEntry(
        f"MESH:{code}",
        values("name") + values("synonym"),
        values("definition") or values("note"),
        parents,
        obsolete=bool({"false", "0"}.intersection(values("active"))),
    )


def _rows(client: ServiceClient, query: str) -> Iterator[dict[str, str]]:
    for page in range(MOST_PAGES):
        paging: dict[str, str | int] = {"limit": ROWS, "offset": page * ROWS}
        _, content = client.get("", {"query": query, "format": "JSON", **paging})
        rows = content["results"]["bindings"]
        for row in rows:
            yield {
                n: "".join(texts([cell["value"]])).removeprefix(_MESH) for n, cell in row.items()
            }
        if len(rows) < ROWS:
            return
    raise ServiceError("its answer has no end")
