from dataclasses import replace

import pytest

from entaudit.ner.curve.demo import SETTINGS, write_corpus


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """A grid with no runs, on a small synthetic corpus, with settings that train in an instant."""
    grid = write_corpus(tmp_path_factory.mktemp("corpus"), size=120)
    return replace(
        grid, settings=replace(SETTINGS, max_epochs=2, epoch_updates=6, matching_epochs=1)
    )


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        path = tmp_path / name
        path.write_text(text, encoding="utf-8", newline="")
        return path

    return write
