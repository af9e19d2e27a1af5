import json
import logging
import threading
import time
from itertools import pairwise

import httpx
import pytest

import entaudit
from entaudit.audit.naming import looking_up
from entaudit.concepts import lookup
from entaudit.concepts.build import add_corpus_names
from entaudit.concepts.lookup import Lookup, ServiceCounts
from entaudit.concepts.services import _client, mesh, services
from entaudit.errors import UsageError
from tests.concepts.stand_ins import KEY, OBO, SERVICES, stand_ins
from tests.helpers import audit_of, figures, write_csv

# For each service: an id that it has, one that it lacks, and the fewest seconds between requests.
CASES = {
    "OLS": ("HP:1", f"{OBO}HP_2", 0.2),
    "Wikidata": ("Q1", "wd:Q404", 6),
    "MeSH": ("D000001", "MESH:D000404", 0.5),
    "NCBI": ("NCBI Gene:1", "NCBI:txid404", 1 / 3),
    "UMLS": ("C0000001", "UMLS:C0000404", 1 / 20),
}
each_service = pytest.mark.parametrize("name", CASES)


@pytest.fixture(autouse=True)
def server(monkeypatch):
    """Sleeping only moves the clock. A request for any other address fails before it is sent."""
    clock, strays, lock = [0.0], [], threading.Lock()
    send = httpx.HTTPTransport.handle_request

    def sleep(_, seconds):
        with lock:
            clock[0] += seconds

    def guarded(transport, request):
        if not str(request.url).startswith(server.url + "/"):
            strays.append(request.url.host)
            raise httpx.ConnectError("not a stand-in")
        return send(transport, request)

    with stand_ins(lambda: clock[0]) as server:
        monkeypatch.setattr(httpx.HTTPTransport, "handle_request", guarded)
        monkeypatch.setattr(_client.RequestClock, "now", lambda _: clock[0])
        monkeypatch.setattr(_client.RequestClock, "sleep", sleep)
        monkeypatch.setattr(mesh, "ROWS", 4)
        for api in (service.API for service in services()):
            monkeypatch.setenv(api.url_variable, f"{server.url}/{api.name}")
        monkeypatch.setenv("UMLS_API_KEY", KEY)
        monkeypatch.delenv(_client.CONTACT, raising=False)
        server.pass_time = lambda seconds: sleep(None, seconds)
        yield server
    assert strays == []


@pytest.fixture
def catalogue(build):
    return build({})


def run(catalogue, *concepts, again=False):
    return Lookup(catalogue, lambda: [(concept, "") for concept in concepts], again).run()


def until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_every_service_has_a_stand_in():
    assert {service.API.name for service in services()} == SERVICES.keys() == CASES.keys()


@each_service
def test_answers_are_paged_paced_and_kept(catalogue, server, name):
    present, absent, interval = CASES[name]
    assert run(catalogue, present, absent).services == {name: ServiceCounts(1, 1)}
    (concept,) = catalogue.describe(present)
    assert (concept.name, concept.synonyms) == ("headache", ("cephalalgia",))
    assert (concept.definitions, concept.obsolete) == (("In the head.",), False)
    assert [name for _, name in concept.parents] == ["pain"] * (name in ("OLS", "MeSH"))
    assert [found.name for found in catalogue.search("cephal")] == ["headache"]
    assert all(b.time - a.time >= interval - 1e-9 for a, b in pairwise(server.requests))
    assert all(r.headers["User-Agent"].startswith("entaudit/") for r in server.requests)

    server.requests.clear()
    assert run(catalogue, present, absent).services == {name: ServiceCounts(not_found=1)}
    assert server.requests == []
    assert run(catalogue, present, absent, again=True).not_found == 1
    assert len(server.requests) == 1


@each_service
@pytest.mark.parametrize(
    ("reply", "problem", "requests"),
    [
        ((403, b"Forbidden"), "refuses", 1),
        ((429, b"", {"Retry-After": "3600"}), "wait of 3,600 s", 1),
        ((503, {"error": "down"}), "HTTP 503", 3),
        ((200, b""), "no JSON", 3),
        ((200, {"error": {"code": "internal"}}), "not as documented", 1),
        ((404, b"<html>"), "_URL", 1),
        ((302, b"", {"Location": "/elsewhere"}), "_URL", 1),
        ("hang", "no answer within", 3),
    ],
    ids=["refuses", "bans", "fails", "empty", "odd", "moved", "redirects", "hangs"],
)
def test_a_failure_is_never_kept(catalogue, server, monkeypatch, name, reply, problem, requests):
    server.fault = lambda _: reply
    with monkeypatch.context() as patch:
        if reply == "hang":
            patch.setattr(_client, "TIMEOUT", 0.03)
        result = run(catalogue, CASES[name][0])
    assert (result.found, result.not_found, result.failed) == (0, 0, 1)
    assert problem in result.services[name].problem
    until(lambda: len(server.requests) == requests)
    assert (len(catalogue), catalogue.not_found()) == (0, set())


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        ("OLS", (404, {"status": 404, "message": "Endpoint not found: /ols4/terms"})),
        ("OLS", (404, {"status": 404, "message": "The requested resource was not found"})),
        ("UMLS", (404, {"status": 404, "message": "No results."})),
        ("MeSH", (200, {"head": {"vars": []}, "results": {"bindings": []}})),
    ],
)
def test_a_wrong_address_is_not_taken_for_no_such_concept(catalogue, server, name, reply):
    server.fault = lambda _: reply
    counts = run(catalogue, CASES[name][0]).services[name]
    assert (counts.failed, catalogue.not_found()) == (1, set())
    assert f"ENTAUDIT_{name.upper()}_URL" in counts.problem
    server.fault = lambda _: None
    assert run(catalogue, CASES[name][0]).found == 1


@pytest.mark.parametrize("absent", [case[1] for case in CASES.values()] + ["HP:404"])
def test_the_right_address_is_believed_though_it_finds_nothing(catalogue, absent):
    assert run(catalogue, absent).not_found == len(catalogue.not_found()) == 1


@each_service
def test_a_rate_limit_is_waited_out(catalogue, server, name):
    limited = 429, {"error": "API rate limit exceeded"}, {"Retry-After": "45"}
    server.fault = lambda _: len(server.requests) == 1 and limited
    assert run(catalogue, CASES[name][0]).found == 1
    assert server.requests[1].time >= 45


def test_a_service_that_is_down_is_left_alone_and_the_others_go_on(catalogue, server):
    server.fault = lambda request: request.service == "OLS" and (500, b"")
    result = run(catalogue, *(f"HP:{n}" for n in range(30)), "Q1")
    assert (result.services["OLS"].failed, result.found) == (30, 1)
    assert len(server.requests) == 2 * 3 + 1
    server.fault = lambda _: None
    assert run(catalogue, "HP:1", "HP:404").services == {"OLS": ServiceCounts(1, 1)}


def test_wikidata_in_batches_with_redirects_lag_and_other_languages(catalogue, server, monkeypatch):
    monkeypatch.setenv(_client.CONTACT, "lead@example.org\r\n")
    lagged = 200, {"error": {"code": "maxlag"}}, {"Retry-After": "5"}
    server.fault = lambda _: len(server.requests) == 1 and lagged
    result = run(catalogue, "Q999999999", *(f"Q{n}" for n in range(1, 121)))
    assert result.services == {"Wikidata": ServiceCounts(120, 1)}
    merged, russian, plain = catalogue.describe("Q2|Q3|Q120")
    assert (merged.name, merged.replaced_by) == ("headache", (("Q1", "headache"),))
    assert (russian.name, plain.name) == ("боль", "item Q120")
    assert "(lead@example.org)" in server.requests[0].headers["User-Agent"]


def test_retired_records_say_so(catalogue):
    run(catalogue, "NCBIGene:2", "NCBITaxon:1", "MESH:C000003")
    gene, taxon, record = catalogue.describe("NCBIGene:2|NCBITaxon:1|C000003")
    assert (gene.obsolete, gene.replaced_by) == (True, (("NCBIGene:1", ""),))
    assert gene.definitions == ("a kinase; Homo sapiens",)
    assert (taxon.name, taxon.synonyms, taxon.obsolete) == ("Mus", ("mice",), False)
    assert (record.obsolete, record.parents) == (True, (("MESH:D000002", "pain"),))


def test_an_id_that_an_answer_leaves_out_has_failed(catalogue, server):
    server.fault = lambda _: (200, {"result": {"uids": []}})
    assert (run(catalogue, "NCBIGene:1").failed, catalogue.not_found()) == (1, set())


def test_nothing_is_guessed_and_no_other_text_is_sent(catalogue, server, monkeypatch):
    monkeypatch.delenv("UMLS_API_KEY")
    odd = ["ACME:1", "Jane Doe", "MESH:x}", "HP:Jane_Doe", f"{server.url}/x", "Q1&a=b"]
    result = run(catalogue, "1", "9606.0", "C0000001", *odd)
    assert (result.uncovered, result.ambiguous, result.keyless) == (9, 2, 1)
    assert "UMLS_API_KEY" in result.lines()[0]
    assert server.requests == []


def test_a_bare_code_is_left_where_its_neighbours_show_another_vocabulary(catalogue, server):
    result = run(catalogue, "C123456", "C3046", "Q12345", "Q9Y6K9", "wd:Q54321")
    assert (result.ambiguous, result.found) == (2, 1)
    assert [request.query["ids"] for request in server.requests] == ["Q54321"]


def test_a_stated_vocabulary_is_used_and_the_nameless_go_first(catalogue, server):
    add_corpus_names(catalogue, [("1", "mouse", "ncbi_taxonomy"), ("Q1", "given", None)])
    assert run(catalogue, "1", "Q1", "Q5|Q6").found == 4
    assert [catalogue.name(concept) for concept in ("1", "Q1")] == ["Mus", "headache"]
    assert [r.query["ids"] for r in server.requests if r.service == "Wikidata"] == ["Q5|Q6|Q1"]


def test_the_key_goes_only_to_umls(catalogue, server, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG)
    assert run(catalogue, *(case[0] for case in CASES.values())).found == 5
    assert {r.service for r in server.requests if KEY in r.line + str(r.headers)} == {"UMLS"}
    server.fault = lambda request: (302, b"", {"Location": request.line})
    redirected = run(catalogue, "C0000002")
    server.fault = lambda _: None
    monkeypatch.setenv("UMLS_API_KEY", KEY + "x")
    refused = run(catalogue, "C0000002", "C0000003")
    assert (refused.failed, "check UMLS_API_KEY" in refused.lines()[0]) == (2, True)
    assert "apiKey=[key]" in caplog.text
    assert KEY not in caplog.text + repr(refused) + repr(redirected)
    assert KEY.encode() not in catalogue.path.read_bytes()


@pytest.mark.parametrize("url", ["http://mirror.invalid/rest", "mirror.invalid", "http://[x"])
def test_a_bad_or_unencrypted_address_is_refused(catalogue, monkeypatch, url):
    monkeypatch.setenv("ENTAUDIT_UMLS_URL", url)
    with pytest.raises(UsageError, match="ENTAUDIT_UMLS_URL must"):
        Lookup(catalogue, list)


@pytest.fixture
def audit(tmp_path):
    rows = [{"mention": f"secret {n}", "concept": f"Q{n}"} for n in range(1000, 2500)]
    with audit_of(tmp_path, rows, settings=entaudit.Settings(margin=0.15)) as created:
        yield created


def test_the_command_fetches_the_sample_and_can_be_retried(audit, server, cli):
    assert server.requests == []
    before, shown = figures(audit), [link.concept for link in audit.next_links()]
    server.fault = lambda _: (503, b"")
    failed = cli("concepts", "lookup", audit.folder)
    assert (failed.code, "HTTP 503" in failed.out) == (1, True)
    server.fault, server.requests = lambda _: None, []
    printed = json.loads(cli("concepts", "lookup", audit.folder, "--json").out)
    asked = [q for request in server.requests for q in request.query["ids"].split("|")]
    assert asked[: len(shown)] == shown
    assert sorted(asked) == sorted(audit._records.sampled.concepts())
    assert printed["found"] == printed["services"]["Wikidata"]["found"] == len(asked) < 500
    assert not any("secret" in request.line for request in server.requests)
    assert (audit.catalogue.name(shown[0]), figures(audit)) == (f"item {shown[0]}", before)


def test_the_background_retries_and_follows_later_draws(audit, server):
    def all_named():
        server.pass_time(lookup.REFRESH_SECONDS)
        return not audit.catalogue.count_missing(audit._records.sampled.concepts())

    warnings, server.fault = [], lambda _: (403, b"")
    with looking_up(audit, warnings.append):
        until(lambda: warnings)
        server.fault = lambda _: None
        server.pass_time(lookup.FIRST_REST)
        until(all_named)
        first = len(audit.catalogue)
        audit.extend(0.07)
        until(all_named)
    assert len(audit.catalogue) > first
    assert ["Wikidata failed: it refuses" in warning for warning in warnings] == [True]


def test_nobody_waits_for_a_service_that_hangs(audit, server, monkeypatch):
    monkeypatch.setattr(_client, "TIMEOUT", 3600)
    server.fault = lambda _: "hang"
    with looking_up(audit):
        until(lambda: server.requests)
        link = audit.next_links()[0]
        assert not audit.catalogue.describe(link.concept)[0].known
        audit.judge(link.link_id, "correct", "Ana")
    assert len(server.requests) == 1
    assert "lookup" not in [thread.name for thread in threading.enumerate()]


def test_new_looks_up_and_a_reaudit_with_other_files_keeps_the_answers(server, cli, tmp_path):
    rows = [{"mention": "a", "concept": "HP:1"}, {"mention": "b", "concept": "X:1"}]
    links, first = write_csv(tmp_path / "links.csv", rows), tmp_path / "first"
    advice = cli("new", tmp_path / "plain", links).out
    assert all(way in advice for way in ("(100%)", "--concepts", "concepts add", "--lookup"))
    assert not server.requests
    assert "OLS: 1 found" in cli("new", first, links, "--lookup").out
    concepts = write_csv(tmp_path / "concepts.csv", [{"id": "X:1", "name": "ours"}])
    with entaudit.create_audit(tmp_path / "next", links, after=first, concepts=concepts) as later:
        assert (later.unnamed, later.lookup) == ((0, 0), False)


def test_a_failed_lookup_leaves_the_audit_and_serving_tries_again(server, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("ENTAUDIT_OLS_URL", "nonsense")
        audit = audit_of(tmp_path, [{"mention": "a", "concept": "HP:1"}], lookup=True)
    assert "ENTAUDIT_OLS_URL" in audit.looked_up[0]
    assert audit.unnamed == (None, 1)
    with entaudit.serve(audit, port=0, background=True):
        until(lambda: not audit.unnamed[1])
