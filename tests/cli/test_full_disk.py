"""A command that cannot write says where, and leaves nothing behind."""

import signal
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from entaudit.audit.audit import Audit
from entaudit.errors import InputError, StorageError
from entaudit.files.writing import SCRATCH_PREFIX, staged
from entaudit.sampling.settings import Settings
from tests.helpers import audit_of, finish, simulated_links, slow_after, truth, write_csv

resource = pytest.importorskip("resource")
NER = Path(__file__).parents[1] / "ner" / "stored"
TRAIN, DEV = NER / "corpus" / "train.txt", NER / "corpus" / "dev.txt"

WRITERS = [
    "new out/new links.csv",
    "next open -o out/next.csv --batch",
    "convert links.csv -o out/links.parquet",
    "apply patch.csv links.csv -o out/links.csv",
    "report done -o out/report.html",
    "next open -o out/next.xlsx --batch",
    "new out/new links.csv --recall",
    "new out/new links.csv --versus done",
    "demo out/demo --no-serve",
    "convert links.csv -o out/links.csv",
    "export done -o out/verdicts.jsonl",
    "export passages --gold -o out/gold.jsonl",
    "next passages --batch -o out/passages.jsonl",
    "worklist done -o out/worklist.xlsx",
    "fix done -o out/patch.csv",
    "keep cut -o out/kept.csv",
    "simulate links.csv --truth correct --replays 1 --chart out/chart.png",
    f"ner annotate out/work {TRAIN} --labels A --no-learn --no-serve",
    f"ner tag {NER / 'blstm-crf'} {TRAIN} -o out/tagged.txt",
    f"ner tag {NER / 'blstm-crf'} {TRAIN} -o out/mentions.csv",
    f"ner suggest {NER / 'blstm-crf'} {TRAIN} -o out/next.jsonl",
    f"ner train {DEV} --dev {DEV} --max-epochs 1 -o out/model",
    "import open sheet.csv",
    "ruling open Be-strict",
    "invite open Ana",
    "extend passages --margin 0.04",
    "concepts add open terms.csv",
]


@contextmanager
def room_for(size):
    """No file can grow beyond so many bytes."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("work")
    rows = [row | {"score": row["correct"]} for row in simulated_links(600)]
    write_csv(folder / "links.csv", rows)
    change = {"link_id": "L0", "concept": rows[0]["concept"], "replacement": "R:9999"}
    write_csv(folder / "patch.csv", [change])
    write_csv(folder / "sheet.csv", [{"link_id": "L0", "verdict": "wrong", "annotator": "Ana"}])
    write_csv(folder / "terms.csv", [{"id": "R:1", "name": "One"}])
    audit_of(folder, rows, name="open").close()
    with audit_of(folder, rows, name="done") as audit:
        for link in finish(audit):
            if truth(link) == "wrong":
                audit.judge(link.link_id, "wrong", "Ana", replacement="R:1")
    cut_off = Settings(cut_off="score", at_least=0.6, links=60)
    with audit_of(folder, rows, name="cut", settings=cut_off) as audit:
        finish(audit)
    with audit_of(folder, rows, name="passages", recall=True) as audit:
        for passage in audit.next_passages():
            audit.judge(passage.passage_id, passage.mentions, "Ana")
    return folder


@pytest.mark.parametrize("command", slow_after(5, WRITERS))
def test_a_full_disk_is_named_and_cleaned_up(cli, folder, tmp_path, monkeypatch, command):
    if command.startswith("ner"):
        pytest.importorskip("torch")
    monkeypatch.chdir(folder)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    arguments = [word.replace("out/", f"{tmp_path}/out/") for word in command.split()]
    audits = [word for word in arguments if (folder / word / "audit.sqlite").exists()]
    failures = 0
    for size in (0, 1_000, 40_000, 400_000):
        with room_for(size):
            result = cli(*arguments)
        if not result.code:
            break
        failures += 1
        message = result.err.splitlines()[-1]
        assert result.code == 1
        assert SCRATCH_PREFIX not in message
        assert any(place in message for place in (str(tmp_path), *audits)), message
        assert [path for path in tmp_path.rglob("*") if path.is_file()] == []
        assert list(tmp_path.rglob(f"{SCRATCH_PREFIX}*")) == []
        # Training makes the folder above the model first, so as not to fail after hours.
        assert (tmp_path / "out").exists() == command.startswith("ner train")
        assert list(folder.rglob(f"{SCRATCH_PREFIX}*")) == []
    assert failures


def test_new_says_so_if_the_disk_fills_once_the_audit_is_whole(cli, tmp_path, monkeypatch):
    def fail(audit):
        raise StorageError(f"{audit.folder}: the disk is full.")

    links = write_csv(tmp_path / "links.csv", simulated_links(50))
    with monkeypatch.context() as patched:
        patched.setattr(Audit, "status", fail)
        assert "created whole" in cli("new", tmp_path / "audit", links).err
    assert cli("status", tmp_path / "audit").code == 0


@pytest.mark.parametrize("exists", [False, True])
def test_of_two_commands_that_create_one_folder_only_one_succeeds(tmp_path, exists):
    target, both_ready, refusals = tmp_path / "audit", threading.Barrier(2), []
    if exists:
        target.mkdir()

    def create(name):
        try:
            with staged(target) as draft:
                draft.mkdir()
                (draft / "shared").write_text(name)
                (draft / name).touch()
                both_ready.wait(60)
        except InputError as refusal:
            refusals.append(str(refusal))

    threads = [threading.Thread(target=create, args=[name]) for name in ("a", "b")]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    winner = (target / "shared").read_text()
    assert sorted(path.name for path in tmp_path.rglob("*")) == sorted(["audit", "shared", winner])
    assert [text.startswith(f"{target}: another command has") for text in refusals] == [True]


@pytest.mark.parametrize("exists", [False, True])
def test_new_leaves_alone_an_audit_that_appeared_meanwhile(tmp_path, exists):
    rows, made = simulated_links(50), []
    if exists:
        (tmp_path / "audit").mkdir()

    def overtake(*_):
        if not made:
            with audit_of(tmp_path, rows, settings=Settings(seed=7)) as other:
                made.append(other.folder)

    with pytest.raises(InputError, match="another command has just created this"):
        audit_of(tmp_path, rows, progress=overtake)
    assert list(tmp_path.rglob(f"{SCRATCH_PREFIX}*")) == []
    with Audit(made[0]) as kept:
        assert kept.settings.seed == 7
