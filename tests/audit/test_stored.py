"""Audits of a simulated corpus, as each released format stored them, must keep opening."""

import json
import shutil
from pathlib import Path

import pytest

from entaudit.audit.audit import Audit
from tests.helpers import finish

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize("name", ["first", "second"])
def test_a_version_1_audit_opens_whole_and_carries_on(tmp_path, name):
    shutil.unpack_archive(STORED / "version-1.zip", tmp_path)
    then = json.loads((STORED / "version-1.json").read_text())[name]
    with Audit(tmp_path / name) as audit:
        status = audit.status()
        assert status.done
        assert [status.estimate, status.low, status.high] == pytest.approx(then["figures"])
        assert len(audit.verdicts()) == then["verdicts"]
        assert len(audit.corrections.corrected()) == then["corrections"]
        assert audit.catalogue.describe("R:1")[0].name == "the first form"
        audit.extend(0.04)
        finish(audit)
        assert audit.status().margin <= 0.04
