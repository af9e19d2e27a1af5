"""On real local Spark, in the same process and over Spark Connect.

The answers come from Python, or from the same rows in a file.
A master with workers takes too long to start here: `python -m benchmarks.spark standalone`.
"""

import os
import random
import re
import shutil
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import entaudit
from benchmarks.spark_setup import QUICK_START, environment
from entaudit import InputError, Settings, Source, UsageError
from entaudit.corpus.snapshot.folder import Snapshot
from tests.helpers import finish, simulated_links, write_csv
from tests.tools.servers import LOOPBACK, listening
from tests.web.harness import free_port

pytestmark = pytest.mark.filterwarnings("ignore:PySpark does not yet")
ODD = "a `b`.c'; --"
CONNECT_SERVER = "org.apache.spark.sql.connect.service.SparkConnectServer"


@pytest.fixture(scope="module", params=["classic", pytest.param("connect", marks=pytest.mark.slow)])
def spark(request, tmp_path_factory):
    pyspark = pytest.importorskip("pyspark")
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        pytest.skip("needs Java")
    from pyspark.sql import SparkSession

    quick = {
        "spark.sql.shuffle.partitions": 2,
        "spark.python.sql.dataFrameDebugging.enabled": "false",
        "spark.sql.adaptive.enabled": "false",
        "spark.driver.extraJavaOptions": QUICK_START,
    }
    folder = tmp_path_factory.mktemp("spark")
    # PySpark sets variables of its own, which would turn a later test's Spark into a client.
    with mock.patch.dict(os.environ, environment(folder, **quick)), ExitStack() as stack:
        if request.param == "connect":
            port, home = free_port(), Path(pyspark.__file__).parent
            command = [home / "bin/spark-submit", "--class", CONNECT_SERVER]
            command += ["--conf", f"spark.connect.grpc.binding.address={LOOPBACK}"]
            command += ["--conf", f"spark.connect.grpc.binding.port={port}"]
            variables = {"SPARK_HOME": str(home)}
            stack.enter_context(listening(command, port, variables, folder / "server.log"))
            os.environ["SPARK_REMOTE"] = f"sc://{LOOPBACK}:{port}"
        session = SparkSession.builder.getOrCreate()
        stack.callback(session.stop)
        assert ("connect" in type(session).__module__) == (request.param == "connect")
        yield session


@pytest.fixture
def stored(spark, tmp_path):
    """The same rows as a DataFrame and as a file."""

    def store(rows, name="links"):
        pq.write_table(pa.Table.from_pylist(rows), path := tmp_path / f"{name}.parquet")
        return spark.read.parquet(str(path)), path

    return store


@pytest.fixture
def passes(spark, monkeypatch):
    from entaudit.spark.pooling import _Pass

    made, run = [], _Pass.run
    monkeypatch.setattr(_Pass, "run", lambda self: made.append(self) or run(self))
    return made


def rows_of(frame):
    return Counter(repr(row.asDict()) for row in frame.collect())


def rows_in(path):
    return Counter(map(repr, pq.read_table(path).to_pylist()))


def test_one_pass_counts_all_and_keeps_a_pool_whatever_the_partitions(stored, passes, tmp_path):
    rows = simulated_links(6000)
    texts = [{"doc_id": row["doc_id"], "text": row.pop("text")} for row in rows]
    for number, row in enumerate(rows):
        row |= {ODD: row.pop("mention"), "source": "rare" if number == 1 else "ab"[number % 2]}
        row["concept"] = ["NIL", None, "NA"][number % 3] if number % 4 == 0 else row["concept"]
    (frame, path), (documents, _) = stored(rows), stored(texts, "texts")
    reading = {"columns": {"mention": ODD}, "strata": "source"}
    in_file = entaudit.inspect_corpus(Source([path], **reading))

    source = entaudit.from_spark(frame, documents, pool=600, **reading)
    with entaudit.create_audit(tmp_path / "a", source) as audit:
        judged, corpus, status = finish(audit), audit.corpus, audit.status()
    assert len(passes) == 1
    for name in ("links", "unlinked", "markers", "labels"):
        assert getattr(corpus, name) == getattr(in_file, name)
    assert [s[:2] for s in corpus.strata] == [s[:2] for s in in_file.strata]
    assert 500 < corpus.pool == corpus.documents < 700
    assert all(link.text[slice(*link.spans[0])] == link.mention for link in judged)
    assert status.low < 0.85 < status.high
    assert status.links == 4500

    # All rows are in the last partition, so the guess at the size is far too high.
    skewed = frame.sparkSession.range(0, 12, 1, 12).toDF("p").where("p = 11")
    skewed = skewed.crossJoin(frame.hint("broadcast")).drop("p")
    again = entaudit.inspect_corpus(entaudit.from_spark(skewed, pool=600, **reading))
    assert (again.hash, len(passes)) == (corpus.hash, 3)

    # The errors found are corrected. With the same seed, they leave the pool and the rest stay.
    errors = {link.link_id for link in judged if link.concept.startswith("W")}
    for row in rows:
        row["concept"] = "R:0" if row["id"] in errors else row["concept"]
    source = entaudit.from_spark(stored(rows, "next")[0].repartition(5), pool=600, **reading)
    entaudit.create_audit(tmp_path / "b", source).close()
    entaudit.create_audit(tmp_path / "c", source, Settings(seed=1)).close()
    ids = [
        {link.link_id for link in snapshot.links(range(snapshot.summary.links))}
        for snapshot in (Snapshot(tmp_path / name / "corpus") for name in "abc")
    ]
    assert len(passes) == 5
    assert ids[0] - errors <= ids[1] <= ids[0]
    assert len(ids[1] & errors) < len(errors) / 2
    assert 40 < len(ids[0] & ids[2]) < 130  # 80 by chance


@pytest.mark.parametrize("place", [{}, {"doc_id": "d"}], ids=["bare", "in a document"])
def test_identical_rows_are_drawn_one_by_one(stored, passes, place):
    sizes = {"A": 6000, "B": 3000} | {f"C{number}": 1 for number in range(1000)}
    rows = [
        {"mention": "m", "concept": concept, "label": concept[0], **place}
        for concept, size in sizes.items()
        for _ in range(size)
    ]
    source = entaudit.from_spark(stored(rows)[0], pool=1000)
    from entaudit.corpus.pool import PoolRequest, with_pool
    from entaudit.corpus.snapshot.folder import temporary_snapshot

    with temporary_snapshot(with_pool(source, PoolRequest())) as snapshot:
        pool = snapshot.summary
    assert pool.whole.labels == {"A": 6000, "B": 3000, "C": 1000}
    for label, links in pool.whole.labels.items():
        assert abs(pool.labels[label] - links / 10) < 3.5 * (links * 0.09) ** 0.5
    assert len(passes) == 1 + len(place)


def test_a_small_table_is_the_whole_corpus_with_the_markers_of_a_file(stored, tmp_path):
    words = ["NIL", "-1", "nil", "NA", "Na", "None", "null", "NIL12", "NIL_a1", "UnKnOWn3", "D1"]
    words += ["x/notInWiki/7", "http://aksw.org/unknown_entity/4", "none 0", "w3", "", "[]", "?"]
    words += ["['NIL', '']", '["D1", "NIL"]', "[-1]", "[3H]", "Q:NULL", "A-1", "\xa0NIL\t"]
    words += ["AUTO:side%20effect2"]
    rng = random.Random(0)
    joined = [
        rng.choice(["", "MESH:", " "]) + rng.choice("|+;,").join(rng.choices(words, k=2))
        for _ in range(600)
    ]
    rows = [
        {"id": float(number), "mention": "m", "concept": concept, "label": rng.choice("aA ")}
        for number, concept in enumerate([*words, *joined, None])
    ]
    (frame, path), names = stored(rows), [{"id": "None", "name": "A band"}]
    reading = {"nil": ["none 0"], "concepts": [write_csv(tmp_path / "names.csv", names)]}
    source = replace(entaudit.from_spark(frame), **reading)
    ours, theirs = map(entaudit.inspect_corpus, (source, Source([path], **reading)))
    assert ours.pool is None
    for name in ("links", "unlinked", "hash", "strata", "labels", "clusters"):
        assert getattr(ours, name) == getattr(theirs, name)

    assert entaudit.convert_corpus(source, tmp_path / "all.csv")[0].hash == theirs.hash
    with pytest.raises(UsageError, match=r"over 100 rows.*`design` srs"):
        entaudit.create_audit(tmp_path / "a", entaudit.from_spark(frame, pool=100), Settings("srs"))


def test_the_pool_is_the_same_where_nothing_may_be_cached(stored, monkeypatch):
    from pyspark.errors import AnalysisException

    def refuse(*_):
        raise AnalysisException("[NOT_SUPPORTED_WITH_SERVERLESS] PERSIST TABLE is not supported.")

    frame, _ = stored(simulated_links(2000))
    source = entaudit.from_spark(frame.repartition(2), pool=300)
    usual = entaudit.inspect_corpus(source)
    for name in ("persist", "unpersist", "cache"):
        monkeypatch.setattr(type(frame), name, refuse)
    serverless = entaudit.inspect_corpus(source)
    assert (serverless.hash, serverless.links, serverless.pool) == (usual.hash, 2000, usual.pool)
    assert 200 < usual.pool < 400


def test_a_patch_does_what_it_does_to_a_file(stored, tmp_path):
    def link(id_, doc_id, start, mention, concept):
        cells = (id_, doc_id, start, mention, concept, 0.5)
        return dict(zip(("id", "doc_id", "start", "mention", "Concept", ODD), cells, strict=True))

    rows = [link("1", "d", 0, "flu", "A"), link("2", "d", 9, "flu", "A")]
    rows += [link(None, "e", 0, "cold", c) for c in "AB"] + [link("3", "f", 0, "ms", "A")] * 2
    rows += [link(None, None, None, "it's", "A")] * 3 + [link("4", "g", 0, "ms", None)]
    (frame, path), patch = stored(rows), tmp_path / "patch.csv"
    with entaudit.create_audit(tmp_path / "a", path) as audit:
        for number, found in enumerate(audit.next_links()):
            if found.concept == "A" and found.link_id not in ("2", "3~2") and number != 4:
                new = "NIL" if found.link_id == "1" else f"X:{number}"
                audit.judge(found.link_id, "wrong", "Ana", replacement=new)
        audit.write_patch(patch)
    expected = entaudit.apply_patch(patch, path, tmp_path / "out.parquet")
    corrected, applied = entaudit.apply_to_spark(patch, frame.repartition(2))
    assert applied == expected
    assert applied.changed >= 6
    assert corrected.schema == frame.schema
    assert rows_of(corrected) == rows_in(tmp_path / "out.parquet")

    stale = [{"link_id": "9", "concept": "A", "replacement": "B", "doc_id": "d"}]
    with pytest.raises(InputError, match="'9' is not a link"):
        entaudit.apply_to_spark(write_csv(patch, stale), frame)


def test_rules_do_what_they_do_to_a_file_and_commands_never_overwrite(spark, stored, tmp_path, cli):
    mentions = ["Low  mood", "low mood ", "Cafe\u0301", "café", "other"]
    concepts = [["MESH:D000001"], ["D000001"], ["D000002"], ["D000001", "D000009"], []]
    rng = random.Random(0)
    rows = [
        {"mention": rng.choice(mentions), "concept": rng.choice(concepts), "label": label}
        for label in rng.choices(["Disease", "Gene"], k=200)
    ]
    frame, path = stored(rows)
    rules = tmp_path / "rules.csv"
    rules.write_text(
        "form,label,concept,replacement,use\nlow mood,disease,MESH:D000001,MESH:D000002,yes\n"
        "low mood,*,D000001,NIL,yes\nCAFÉ,*,D000009|D000001,D000003,yes\nother,*,D000002,X,no\n",
        encoding="utf-8",
    )
    frame.write.partitionBy("label").saveAsTable("links")
    expected = cli("apply", rules, path, "-o", tmp_path / "out.parquet").out
    done = cli("apply", rules, "spark:default.links", "-o", f"spark:{tmp_path}/copy")

    def counts(said):
        return re.sub(r", first in .*row \d+|Wrote \S+", "", said)

    assert counts(done.out) == counts(expected)
    assert (tmp_path / "copy/label=Gene").is_dir()
    assert rows_of(spark.read.parquet(f"{tmp_path}/copy")) == rows_in(tmp_path / "out.parquet")

    refusals = {
        ("spark:links", "spark:default.LINKS"): "exists",
        (f"spark:{tmp_path}/copy", f"spark:{tmp_path}/copy"): "own files",
        (f"spark:{tmp_path}/copy", f"spark:file://{tmp_path}/copy/new"): "own files",
        ("spark:links", tmp_path / "copy.csv"): "must both",
        ("spark:absent", "spark:new"): "cannot be found",
        ("spark:links; DROP TABLE links", "spark:new"): "Syntax error",
    }
    for (corpus, out), problem in refusals.items():
        assert problem in cli("apply", rules, corpus, "-o", out).err
    assert "cannot be found" in cli("new", tmp_path / "audit", "spark:absent").err
    assert cli("new", tmp_path / "audit", "spark:links").code == 0
    assert "no column 'span'" in cli("inspect", "spark:links", "--column", "mention=span").err
    assert spark.table("links").count() == 200


def test_a_copy_may_lie_beside_a_file_but_not_in_a_folder():
    session = pytest.importorskip("entaudit.spark.session")
    frame = SimpleNamespace(inputFiles=lambda: ["s3a://lake/links/a%20b.parquet"])
    session.check_vacant(frame, "spark:s3a://lake/links/a b.parquet", "s3a://lake/links/copy")
    with pytest.raises(entaudit.EntauditError, match="own files"):
        session.check_vacant(frame, "spark:s3a://lake/links", "s3a://lake/links/copy")


def test_concepts_that_are_numbers_stay_numbers(stored, tmp_path):
    frame, _ = stored([{"id": n, "mention": "m", "concept": 7} for n in range(3)])
    patch = tmp_path / "patch.csv"
    patch.write_text("link_id,concept,replacement\n0,7,8\n1,7,NIL\n")
    corrected = entaudit.apply_to_spark(patch, frame).frame
    assert {row.id: row.concept for row in corrected.collect()} == {0: 8, 1: None, 2: 7}
    patch.write_text("link_id,concept,replacement\n0,7,008\n")
    with pytest.raises(InputError, match="cannot hold '008'"):
        entaudit.apply_to_spark(patch, frame)


@pytest.mark.parametrize(
    ("concepts", "changed"),
    [(["250.0", "401.9"], 0), (["250.0", "7.0"], 1)],
    ids=["ICD-9", "floats"],
)
def test_only_a_whole_column_of_floats_loses_its_point(stored, tmp_path, concepts, changed):
    frame, _ = stored([{"mention": "m", "concept": concept} for concept in concepts])
    rules = tmp_path / "rules.csv"
    rules.write_text("form,label,concept,replacement,use\nm,*,250,251,yes\n")
    assert entaudit.apply_to_spark(rules, frame).applied.changed == changed


def test_concepts_that_are_structures_are_refused(stored, tmp_path):
    frame, _ = stored([{"id": 0, "mention": "m", "concept": {ODD: 1}}])
    rules = tmp_path / "rules.csv"
    rules.write_text("form,label,concept,replacement,use\nm,*,250,251,yes\n")
    with pytest.raises(InputError, match="cannot hold ids"):
        entaudit.apply_to_spark(rules, frame)
