"""The comparisons accept additions and renames, and report losses and changes."""

import pytest

from tests.release.replies import find_differences
from tests.release.tables import find_lost_data

REPLY = {"results": [{"grade": 7.5, "is_late": False}], "detail": "Closed."}
TABLES = {"reviews_score": [{"id": 1, "top": "4"}, {"id": 2, "top": "5"}]}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"results": [{"grade": 7.5, "is_late": False, "new": 1}], "new": 1}, []),
        ({"detail": "Reworded."}, []),
        ({"detail": None}, ["[detail]: expected 'Closed.', got None"]),
        ({"results": []}, ["[results]: expected 1 items, got 0"]),
        ({"results": [{"is_late": False}]}, ["[results][0][grade]: missing"]),
        ({"results": [{"grade": 7.5, "is_late": 0}]}, ["[results][0][is_late]: expected False, got 0"]),
        (
            {"results": [{"grade": 7.500000001, "is_late": False}]},
            ["[results][0][grade]: expected 7.5, got 7.500000001"],
        ),
    ],
)
def test_find_differences(changes, expected):
    assert find_differences(REPLY, REPLY | changes) == expected


@pytest.mark.parametrize(
    ("current_tables", "expected"),
    [
        ({"reviews_renamed": [{"id": 2, "max": "5", "new": 0}, {"id": 1, "max": "4", "new": 0}]}, []),
        ({"reviews_score": [{"id": 1, "max": "0"}, {"id": 2, "max": "0"}]}, ["reviews_score.top"]),
        ({"reviews_score": [{"id": 1, "top": "4"}]}, ["reviews_score.id", "reviews_score.top"]),
        ({"reviews_renamed": []}, ["reviews_score.id", "reviews_score.top"]),
        ({}, ["reviews_score.id", "reviews_score.top"]),
    ],
)
def test_find_lost_data(current_tables, expected):
    assert find_lost_data(TABLES, current_tables) == expected
