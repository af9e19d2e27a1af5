"""In CI a missing dependency fails."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

TESTS = Path(__file__).parent
WHOLE_MODULE = 'import pytest\n\npytest.importorskip("no_such_package")\n'
SINGLE_TESTS = """import pytest

@pytest.fixture
def program():
    pytest.skip("needs a program")

def test_import():
    pytest.importorskip("no_such_package")

def test_fixture(program):
    pass

@pytest.mark.skipif(True, reason="needs a program")
def test_mark():
    pass

def test_corpora(data):
    pass

def test_plain():
    pass
"""


def outcomes(folder, ci):
    shutil.copy(TESTS / "conftest.py", folder)
    (folder / "test_module.py").write_text(WHOLE_MODULE)
    (folder / "test_single.py").write_text(SINGLE_TESTS)
    paths = os.pathsep.join([str(TESTS.parent), os.environ.get("PYTHONPATH", "")])
    variables = {"CI": ci, "ENTAUDIT_DATA": str(folder / "absent"), "PYTHONPATH": paths}
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "--continue-on-collection-errors", "--junit-xml=run.xml"],
        cwd=folder,
        env=os.environ | variables,
        capture_output=True,
    )
    names = {"failure": "failed", "error": "failed", "skipped": "skipped"}
    return done.returncode, {
        case.get("name"): names[case[0].tag] if len(case) else "passed"
        for case in ElementTree.parse(folder / "run.xml").iter("testcase")
    }


@pytest.mark.parametrize(("ci", "status", "outcome"), [("true", 1, "failed"), ("", 0, "skipped")])
def test_only_the_corpora_may_be_missing_in_ci(tmp_path, ci, status, outcome):
    lacking = dict.fromkeys(["test_module", "test_import", "test_fixture", "test_mark"], outcome)
    others = {"test_corpora": "skipped", "test_plain": "passed"}
    assert outcomes(tmp_path, ci) == (status, lacking | others)
