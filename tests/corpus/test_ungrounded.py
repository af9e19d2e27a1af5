"""OntoGPT's ids for what it could not ground are no concepts."""

from entaudit.corpus.markers import composite
from entaudit.corpus.snapshot.folder import inspect_corpus
from tests.helpers import write_csv


def test_an_auto_id_is_unlinked(tmp_path):
    made_up = ["AUTO:side%20effect", "AUTO:IL-6", "AUTO:a|AUTO:b"]
    real = ["MESH:D1", "AUTOIMMUNE:1", "Auto:Focus"]
    rows = [{"mention": "x", "concept": concept} for concept in made_up + real]
    summary = inspect_corpus(write_csv(tmp_path / "links.csv", rows))
    assert (summary.links, summary.markers) == (3, dict.fromkeys(made_up, 1))
    assert composite(["AUTO:side%20effect", "MESH:D1"]) == "MESH:D1"
