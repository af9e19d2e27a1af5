"""The five services as their makers document them, on loopback and with simulated concepts.

Each maps a path and a query to a status, a body and perhaps headers. Pages are short.
"""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, unquote, urlsplit

import pyoxigraph

KEY = "k3y-0f-the-l1censee"
OBO = "http://purl.obolibrary.org/obo/"


def ols(path, query):
    term = {"iri": f"{OBO}HP_1", "label": "headache", "short_form": "HP_1", "synonyms": None}
    imported = [term | {"ontology_name": f"o{n}", "is_defining_ontology": False} for n in range(3)]
    defined = term | {"ontology_name": "hp", "is_defining_ontology": True, "is_root": False}
    defined |= {"synonyms": ["cephalalgia"], "description": ["In the head."]}
    if path == "/terms" and query["iri"] != f"{OBO}HP_404":
        terms = [*imported, defined] if query["iri"] == term["iri"] else []
    elif unquote(unquote(path)) == f"/ontologies/hp/terms/{OBO}HP_1/parents" and "%252F" in path:
        terms = [{"iri": f"{OBO}HP_0", "obo_id": "HP:0", "label": "pain"}]
    elif path == "/terms":
        return 404, {"status": 404, "message": "The requested resource was not found"}
    else:
        return 404, {"status": 404, "message": f"Endpoint not found: {path}"}
    assert int(query["size"]) <= 500
    number = int(query.get("page", 0))
    page = {"size": 2, "totalElements": len(terms), "totalPages": (len(terms) + 1) // 2}
    embedded = {"_embedded": {"terms": terms[2 * number :][:2]}} if terms else {}
    return 200, {**embedded, "page": page | {"number": number}}


def wikidata(path, query):
    ids = query["ids"].split("|")
    if len(ids) > 50:
        return 200, {"error": {"code": "toomanyvalues"}}
    if "Q999999999" in ids:
        return 200, {"error": {"code": "no-such-entity", "id": "Q999999999"}}

    def terms(**values):
        wanted = query.get("languages", "en|mul|ru").split("|")
        return {k: {"language": k, "value": v} for k, v in values.items() if k in wanted} or []

    def entity(q):
        if q == "Q404":
            return {"id": q, "missing": ""}
        if q == "Q2":
            return entity("Q1") | {"redirects": {"from": q, "to": "Q1"}}
        if q == "Q1":
            aliases = {"en": [{"language": "en", "value": "cephalalgia"}]}
            said = {"labels": terms(en="headache"), "descriptions": terms(en="In the head.")}
            return {"id": q, "aliases": aliases, **said}
        labels = terms(ru="боль") if q == "Q3" else terms(mul=f"item {q}")
        return {"id": q, "labels": labels, "descriptions": [], "aliases": []}

    return 200, {"entities": {q: entity(q) for q in ids}, "success": 1}


_GRAPH = """@prefix : <http://id.nlm.nih.gov/mesh/> .
@prefix v: <http://id.nlm.nih.gov/mesh/vocab#> .
@prefix r: <http://www.w3.org/2000/01/rdf-schema#> .
<http://id.nlm.nih.gov/mesh> {
:D000001 r:label "headache"@en; v:active true; v:preferredConcept :M1; v:concept :M2;
  v:broaderDescriptor :D000002 .
:M1 v:scopeNote "In the head."@en; v:preferredTerm :T1 . :T1 v:prefLabel "headache"@en .
:M2 v:scopeNote "Narrower."@en; v:term :T2 . :T2 v:prefLabel "cephalalgia"@en .
:D000002 r:label "pain"@en . :D000002Q000001 r:label "pain/genetics"@en .
:C000003 r:label "rare ache"@en; v:active false; v:note "rare";
  v:preferredMappedTo :D000002Q000001 .
}"""


def mesh(path, query):
    """Runs the query."""
    assert query["format"] == "JSON"
    assert int(query["limit"]) <= 1000
    store = pyoxigraph.Store()
    store.load(_GRAPH, pyoxigraph.RdfFormat.TRIG)
    answer = json.loads(
        store.query(query["query"]).serialize(format=pyoxigraph.QueryResultsFormat.JSON)
    )
    rows = answer["results"]["bindings"][int(query["offset"]) :][: int(query["limit"])]
    return 200, answer | {"results": {"bindings": rows}}


_SUMMARIES = {
    ("gene", "1"): {
        **{"name": "headache", "description": "", "otheraliases": "cephalalgia", "status": ""},
        **{"currentid": "", "otherdesignations": "", "summary": "In the head."},
    },
    ("gene", "2"): {
        **{"name": "LOC2", "description": "a kinase", "status": 1, "currentid": 1},
        "organism": {"scientificname": "Homo sapiens", "taxid": 9606},
    },
    ("taxonomy", "1"): {
        "scientificname": "Mus",
        "commonname": "mice",
        "rank": "genus",
        "akataxid": "",
    },
}


def ncbi(path, query):
    ids = query["id"].split(",")
    assert (path, query["retmode"], query["tool"]) == ("/esummary.fcgi", "json", "entaudit")
    assert len(ids) <= 200
    absent = {"error": "cannot get document summary"}
    summaries = {uid: {"uid": uid, **_SUMMARIES.get((query["db"], uid), absent)} for uid in ids}
    return 200, {"header": {"type": "esummary"}, "result": {"uids": ids, **summaries}}


def umls(path, query):
    if query.get("apiKey") != KEY:
        return 401, {"status": 401, "message": f"Invalid API key {query.get('apiKey')}"}
    definitions = [("MSHGER", "Im Kopf."), ("MSH", "In the head.")]
    results = {
        "C0000001": {"ui": "C0000001", "name": "headache", "definitions": "an address"},
        "C0009044": {"ui": "C0009044", "name": "a concept that it always has"},
        "C0000001/atoms": [{"name": "Headache"}, {"name": "cephalalgia"}],
        "C0000001/definitions": [{"rootSource": s, "value": text} for s, text in definitions],
    }
    if (result := results.get(path.removeprefix("/content/current/CUI/"))) is None:
        return 404, {"status": 404, "message": "No results."}
    page = int(query.get("pageNumber", 1))
    count, result = (1, result) if isinstance(result, dict) else (2, result[page - 1 : page])
    return 200, {"pageSize": 1, "pageNumber": page, "pageCount": count, "result": result}


SERVICES = {"OLS": ols, "Wikidata": wikidata, "MeSH": mesh, "NCBI": ncbi, "UMLS": umls}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, address = self.server, urlsplit(self.path)
        name, slash, path = address.path[1:].partition("/")
        query = dict(parse_qsl(address.query))
        asked = {"query": query, "line": self.path, "headers": self.headers, "time": server.clock()}
        request = SimpleNamespace(service=name, **asked)
        server.requests.append(request)
        reply = server.fault(request) or SERVICES[name](slash + path, query)
        if reply == "hang":
            server.over.wait()
            return
        status, body, *headers = reply
        with suppress(ConnectionError):
            self.send_response(status)
            for header in dict(*headers).items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def log_message(self, *_):
        pass


@contextmanager
def stand_ins(clock):
    """Set `fault` to a function that answers some requests otherwise, or with "hang"."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.requests, server.over, server.clock = [], threading.Event(), clock
        server.fault, server.url = lambda _: None, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server
        finally:
            server.over.set()
            server.shutdown()
