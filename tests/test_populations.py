"""Nothing that comes from the gold steers the audits that the evidence times."""

import pytest

from benchmarks.populations import snapshot_of
from tests.helpers import simulated_links, write_csv


@pytest.mark.parametrize(("name", "strata"), [("aida_simulated.csv", 1), ("simulated.csv", 2)])
def test_only_the_labels_that_come_from_the_gold_make_no_strata(tmp_path, name, strata):
    with snapshot_of(write_csv(tmp_path / name, simulated_links(60))) as snapshot:
        assert (snapshot.summary.links, len(snapshot.summary.strata)) == (60, strata)
