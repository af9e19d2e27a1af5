"""The main commands and the server, with each dependency at the lowest version that we declare."""

import json
import os
import subprocess
import tomllib

import httpx
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from benchmarks.spark_setup import QUICK_START, environment
from entaudit.web.access import invite_link
from tests.helpers import read_csv, read_jsonl, simulated_links, write_csv
from tests.hints.stand_in import stand_in
from tests.passages import simulated_output, write_jsonl
from tests.tools.servers import LOOPBACK, ROOT, listening, program_in
from tests.web.harness import Reviewer, free_port, wait_until

pytestmark = pytest.mark.slow


TURTLE = """@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
<http://purl.obolibrary.org/obo/HP_1> rdfs:label "headache" ."""


@pytest.fixture
def run(tmp_path):
    """Run a command there, and return what it prints. It must succeed, and without a warning."""
    program = program_in("lowest", "entaudit")

    def command(*arguments, variables=()):
        done = subprocess.run(
            [program, *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | dict(variables),
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        assert "Warning:" not in done.stderr
        return done.stdout

    return command


@pytest.fixture
def links(tmp_path):
    return write_csv(tmp_path / "links.csv", simulated_links(300))


def test_the_environment_has_the_lowest_versions():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    declared = map(Requirement, project["dependencies"] + extras["spark"] + extras["cluster"])
    floors = {
        requirement.name: Version(bound.version)
        for requirement in declared
        for bound in requirement.specifier
        if bound.operator == ">="
    }
    script = "import sys, importlib.metadata as m; print(*map(m.version, sys.argv[1:]))"
    found = subprocess.check_output([program_in("lowest", "python"), "-c", script, *floors])
    assert dict(zip(floors, map(Version, found.decode().split()), strict=True)) == floors


def test_an_audit_of_links_from_the_plan_to_the_corrected_corpus(run, links, tmp_path):
    assert "Usage" in run("new", "--help")
    (tmp_path / "terms.ttl").write_text(TURTLE)
    run("plan", links, "--margin", 0.2)
    with stand_in(lambda request: "correct" if '"R:' in request.prompt else "wrong") as judge:
        hints = ("--judge", "tiny", "--endpoint", judge.url)
        run("new", "audit", links, "--margin", 0.2, "--concepts", "terms.ttl", *hints)
    assert "headache" in run("concepts", "search", "audit", "head")

    errors = 0
    while not json.loads(run("status", "audit", "--json"))["done"]:
        run("next", "audit", "-o", "sheet.xlsx", "--annotator", "Ana", "--batch")
        workbook = openpyxl.load_workbook(tmp_path / "sheet.xlsx")
        header, *rows = workbook.active.iter_rows()
        for row in rows:
            cells = {name.value: cell for name, cell in zip(header, row, strict=True)}
            is_right = cells["concept"].value.startswith("R")
            cells["verdict"].value = "correct" if is_right else "wrong"
            cells["replacement"].value = None if is_right else "R:1"
            errors += not is_right
        workbook.save(tmp_path / "sheet.xlsx")
        run("import", "audit", "sheet.xlsx")
    status = json.loads(run("status", "audit", "--json"))
    assert status["low"] < 0.85 < status["high"]

    run("report", "audit", "-o", "report.html")
    assert "<svg" in (tmp_path / "report.html").read_text(encoding="utf-8")
    run("worklist", "audit", "-o", "errors.xlsx")
    run("fix", "audit", "-o", "patch.csv")
    run("apply", "patch.csv", links, "-o", "fixed.csv")
    pairs = zip(read_csv(links), read_csv(tmp_path / "fixed.csv"), strict=True)
    assert sum(before != after for before, after in pairs) == errors > 0
    run("new", "later", "fixed.csv", "--after", "audit", "--margin", 0.2)
    run("simulate", links, "--truth", "correct", "--replays", 5, "--margin", 0.2)


def test_an_audit_of_passages_and_a_score(run, tmp_path):
    ours, gold = simulated_output(tmp_path, documents=10)
    assert 0.5 < json.loads(run("score", gold, ours, "--json"))["f1"] < 1
    run("new", "audit", ours, "--recall", "--margin", 0.01)
    run("next", "audit", "-o", "next.jsonl", "--annotator", "Ana", "--batch")
    write_jsonl(tmp_path / "done.jsonl", read_jsonl(tmp_path / "next.jsonl"))
    run("import", "audit", "done.jsonl", "--done")
    assert json.loads(run("status", "audit", "--json"))["recall"]["estimate"] == 1


def test_xml_and_parquet_are_read(run, tmp_path):
    (tmp_path / "bioc.xml").write_text(
        "<collection><document><id>1</id><passage><offset>0</offset><text>Gout.</text>"
        '<annotation id="1"><infon key="identifier">D:1</infon><location offset="0" length="4"/>'
        "<text>Gout</text></annotation></passage></document></collection>"
    )
    pq.write_table(pa.Table.from_pylist(simulated_links(20)), tmp_path / "links.parquet")
    for name, count in {"bioc.xml": 1, "links.parquet": 20}.items():
        assert json.loads(run("inspect", name, "--json"))["links"] == count


def test_the_server_takes_a_verdict_from_a_browser(run, links, browser, tmp_path):
    run("new", "audit", links)
    port, log = free_port(), tmp_path / "server.log"
    url, serve = f"http://{LOOPBACK}:{port}", ["serve", "audit", "--port", port]
    with listening([program_in("lowest", "entaudit"), *serve], port, {}, log):
        token = (tmp_path / "audit" / "token").read_text()
        with browser.new_context() as context:
            page = context.new_page()
            Reviewer(page, invite_link(url, token, "/"))
            page.keyboard.press("1")
            wait_until(lambda: json.loads(run("status", "audit", "--json"))["judged"] == 1, 120)
        headers = {"Authorization": f"Bearer {token}", "X-Annotator": "Ana"}
        with httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=120) as client:
            for path in ("/dashboard", "/api/lead/dashboard", "/api/lead/worklist", "/report"):
                assert client.get(path).status_code == 200, path
    assert "Traceback" not in log.read_text()


def test_a_table_on_spark_is_audited_and_corrected(run, tmp_path):
    rows = [{"id": n, "mention": f"form {n % 50}", "concept": float(n % 7)} for n in range(30_000)]
    pq.write_table(pa.Table.from_pylist(rows), path := tmp_path / "links.parquet")
    (tmp_path / "rules.csv").write_text("form,label,concept,replacement,use\nform 0,*,3,8,yes\n")
    quick = {"spark.driver.extraJavaOptions": QUICK_START, "spark.sql.shuffle.partitions": 2}
    spark = environment(tmp_path, **quick)
    spark["PYSPARK_PYTHON"] = str(program_in("lowest", "python"))
    run("new", "audit", f"spark:{path}", variables=spark)
    assert json.loads(run("status", "audit", "--json"))["links"] == 30_000
    run("apply", "rules.csv", f"spark:{path}", "-o", f"spark:{tmp_path}/copy", variables=spark)
    concepts = pq.read_table(tmp_path / "copy")["concept"].to_pylist()
    assert concepts.count(8) == sum(n % 50 == 0 and n % 7 == 3 for n in range(30_000))
