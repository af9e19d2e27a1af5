"""Weights and scores are read as people save them, or refused with the line."""

import numpy as np
import pytest

from entaudit.errors import InputError
from entaudit.hints.columns import column_hint, scores_in, weights_in

READERS = pytest.mark.parametrize("read", [weights_in, scores_in])


def rows_with(cells):
    return [
        {"id": number, "mention": f"m{number}", "concept": "X:1", "value": cell}
        for number, cell in enumerate(cells.split("|"))
    ]


@READERS
@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        ("12000|50", [12000, 50]),
        ("12.000|50,5", [12000, 50.5]),
        ("12.000|1.200.000|50", [12000, 1200000, 50]),
        ("12,000|50.5", [12000, 50.5]),
        ("12.000|0.125|50", [12, 0.125, 50]),
        ("12.0000|1.500|50", [12, 1.5, 50]),
        ("12 000|50", [12000, 50]),
        ("1.125|2.250|0", [1.125, 2.25, 0]),
    ],
)
def test_a_column_that_shows_what_its_marks_mean_is_read(frozen, read, cells, numbers):
    snapshot = frozen(rows_with(cells))
    assert read(snapshot, "value").tolist() == numbers
    assert column_hint(snapshot, "value", np.arange(len(numbers))).values.tolist() == numbers


@READERS
@pytest.mark.parametrize("cells", ["50|12.000|12.000", "50|12,000", "1,500|12.000"])
def test_a_mark_that_could_be_either_is_refused(frozen, read, cells):
    with pytest.raises(InputError, match=r"line 3: '12[.,]000' in the column 'value' is ambiguous"):
        read(frozen(rows_with(cells)), "value")


@READERS
def test_a_cell_that_is_no_number_is_refused_with_its_line(frozen, read):
    with pytest.raises(InputError, match=r"line 3: 'p=0.8' .* no number, and neither are 2 more"):
        read(frozen(rows_with("0.5|p=0.8|0.2|high|p=0.8")), "value")


def test_a_link_may_have_no_score(frozen):
    scores = scores_in(frozen(rows_with("0.5||NA|nan|-|#N/A")), "value")
    assert np.isnan(scores).tolist() == [False] + [True] * 5
