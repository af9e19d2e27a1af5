import gc
import os
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from entaudit.audit.audit import Audit
from entaudit.cli.app import main
from tests.helpers import audit_of, simulated_links

NO_CORPORA = "the real corpora are absent; set ENTAUDIT_DATA to their folder"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # Or each full collection walks PyTorch, spaCy and every test.


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _failed_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _failed_if_skipped_in_ci((yield))


def _failed_if_skipped_in_ci(report):
    """CI installs every dependency, so there a test may be skipped only for want of the corpora."""
    if report.skipped and os.environ.get("CI") and NO_CORPORA not in str(report.longrepr):
        report.outcome = "failed"
        report.longrepr = f"A test may not be skipped in CI. {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora, which is not part of the repository."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("ENTAUDIT_DATA", default)).resolve()
    if not folder.is_dir():
        pytest.skip(NO_CORPORA)
    return folder


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run `entaudit` in this process, and return its exit status and output."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["entaudit", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=stop.value.code or 0, out=out, err=err)

    return run


@pytest.fixture(scope="session")
def unjudged_folder(tmp_path_factory):
    with audit_of(tmp_path_factory.mktemp("unjudged"), simulated_links()) as created:
        return created.folder


@pytest.fixture
def audit(unjudged_folder, tmp_path):
    """A new audit of `simulated_links()`, with the default settings."""
    with Audit(shutil.copytree(unjudged_folder, tmp_path / "audit")) as copy:
        yield copy
