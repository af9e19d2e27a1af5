"""An audit by hours says why it has stopped."""

import pytest

from entaudit.sampling.settings import Settings
from tests.helpers import audit_of, finish, simulated_links


@pytest.mark.parametrize(
    ("design", "hours", "reason"),
    [
        ("paper", 20, "no more links to draw"),
        ("paper", 0.2, "is spent"),
        ("srs", 20, "every link is judged"),
    ],
)
def test_the_budget_is_called_spent_only_if_it_is(tmp_path, design, hours, reason):
    with audit_of(tmp_path, simulated_links(120), settings=Settings(design, hours=hours)) as audit:
        finish(audit)
        status = audit.status()
    assert status.done
    assert reason in status.progress
    assert status.exhausted == ("no more" in reason)
