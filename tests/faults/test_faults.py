"""The short trial: every kind of fault once, with leases and sweeps shortened."""

import pytest

from tests.faults.audit import audit
from tests.faults.faults import CLOCK_SET_BACK, TRAPS, get_faults
from tests.faults.sites import Cluster, Embedded
from tests.faults.trial import Trial
from tests.faults.watch import half_visible

STUDENTS = 6
DAMAGE = {
    "Lost or changed: the work": "UPDATE submissions_file SET content = 'gone' WHERE name LIKE '%-0.%'",
    "Lost or changed: review": "UPDATE reviews_review SET comment = '' WHERE number = 1",
    "Lost or doubled: the count": "UPDATE submissions_submission SET likely_reviews = likely_reviews + 100",
    "Wrong grade": "UPDATE grading_grade SET consensus = consensus + 0.01",
    "Failed": "UPDATE jobs_job SET state = 'failed' WHERE kind = 'grade'",
    "Withheld": "UPDATE submissions_copy SET content = ''",
    "Wrong mail": "UPDATE mail_message SET state = 'failed'",
    "Half visible: a run": "DELETE FROM grading_runinput",
    "Half visible: a publication": "DELETE FROM grading_grade WHERE id = (SELECT min(id) FROM grading_grade)",
}


@pytest.mark.parametrize("set_up", [Embedded, Cluster])
def test_nothing_is_lost_doubled_or_half_visible_and_the_checks_would_tell(set_up, tmp_path):
    with set_up(tmp_path, is_hurried=True) as site:
        trial = Trial(site, seed=1, students=STUDENTS, at_once=1, operations=90, rounds=1)
        assert trial.run() == []
        assert set(trial.met) == {CLOCK_SET_BACK, *get_faults(site), *TRAPS.values()}
        assert trial.ledger.counts["requests with no answer"]
        assert trial.ledger.counts["truncated requests"]
        assert trial.ledger.counts["answers of “try again”"]

        def finds(what):
            found = [*audit(site, trial.ledger, STUDENTS), *half_visible(site, STUDENTS)]
            return any(problem.startswith(what) for problem in found)

        site.mailbox.received.append(site.mailbox.received[0])
        assert finds("Repeated")
        trial.ledger.work.popitem(), trial.ledger.reviews.popitem()
        assert finds("Doubled: the work")
        assert finds("Doubled: review")
        for what, statement in DAMAGE.items():
            site.query(statement)
            assert finds(what), what
