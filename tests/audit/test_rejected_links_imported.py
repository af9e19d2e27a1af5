"""A recall audit's verdicts come back from its export as they were given."""

from dataclasses import replace

import entaudit
from entaudit import Verdict
from tests.passages import write_jsonl


def test_a_replacement_that_is_part_of_the_link_survives_an_export(tmp_path):
    record = {"id": "d", "text": "A term.", "spans": [{"start": 2, "end": 6, "concept": "X:1|X:2"}]}
    output = write_jsonl(tmp_path / "output.jsonl", [record])
    with entaudit.create_audit(tmp_path / "a", output, recall=True) as audit:
        (passage,) = audit.next_passages()
        wrong = replace(passage.mentions[0], verdict=Verdict.WRONG, replacement="X:1")
        audit.judge(passage.passage_id, [wrong], "Ana")
        audit.export_verdicts(tmp_path / "verdicts.jsonl")
    with entaudit.create_audit(tmp_path / "b", output, recall=True) as audit:
        audit.import_verdicts(tmp_path / "verdicts.jsonl")
        assert audit.status().precision.estimate == 0
        assert audit.export_gold(tmp_path / "gold.jsonl").unnamed == 0
