import random

import pytest
import time_machine

from fairmark.accounts import rate
from tests.app.cohort import OPENS, Cohort


@pytest.fixture
def clock():
    with time_machine.travel(OPENS, tick=False) as traveller:
        yield traveller


@pytest.fixture
def make_cohort(db, clock):
    """Make a course with one assignment that has just opened."""
    random.seed(1)  # allocation draws its lots from here
    return lambda students, **settings: Cohort(clock, students, **settings)


@pytest.fixture(autouse=True)
def fresh_meter(monkeypatch):
    """The clock stands still and ids repeat, so one test's requests would count towards the next one's rate."""
    monkeypatch.setattr(rate, "_meter", rate.Meter())
