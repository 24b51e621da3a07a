"""Fifty reviewers ask at the same moment, of three web processes that share only PostgreSQL."""

import json
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from tests.services import Postgres, sql
from tests.system.server import Server

REVIEWERS, HOSTS, DUE = 50, 3, 3
CLASS = f"""
    import json
    from datetime import timedelta
    from django.utils import timezone
    from fairmark.accounts.tokens import token_create
    from fairmark.courses.models import Assignment
    from tests.app.cohort import Cohort

    cohort = Cohort(None, {REVIEWERS}, reviews_due={DUE}, opens_at=timezone.now() - timedelta(hours=1))
    for student in cohort.students:
        cohort.submit(student)
    Assignment.objects.update(submissions_close_at=timezone.now())
    tokens = [token_create(user=student.user, name="test") for student in cohort.students]
    print(json.dumps([str(cohort.assignment.pk), tokens]))
"""


def test_r5_fifty_reviewers_who_ask_at_once_get_one_review_each_and_spread_evenly(tmp_path, pytestconfig):
    with Postgres() as postgres, ExitStack() as stack:
        shared = {"DATABASE_URL": postgres.url, "FAIRMARK_SECRET_KEY": "invented " * 8, "FAIRMARK_WEB_PROCESSES": "1"}
        hosts = [stack.enter_context(Server(tmp_path / f"host{n}", **shared)) for n in range(HOSTS)]
        for host in hosts:
            host.launch("serve", "--port", "0", "--only=web")
        for host in hosts:
            host.await_web()
        hosts[0].environment["PYTHONPATH"] = str(pytestconfig.rootpath)
        assignment, tokens = json.loads(hosts[0].shell(CLASS))

        def twice_at_once(paths, body):
            """Each reviewer clicks twice, and the two clicks reach different processes."""
            start = threading.Barrier(2 * REVIEWERS)

            def click(number):
                start.wait()
                return hosts[number % HOSTS].call({"token": tokens[number // 2]}, paths[number // 2], body)

            with ThreadPoolExecutor(2 * REVIEWERS) as pool:
                answers = list(pool.map(click, range(2 * REVIEWERS)))
            assert answers[::2] == answers[1::2]
            return answers[::2]

        asking = [f"assignments/{assignment}/next-review/"] * REVIEWERS
        for done in range(1, DUE + 1):
            given = twice_at_once(asking, {})
            twice_at_once([f"reviews/{review['id']}/submit/" for review in given], {"grade": 7, "comment": "Fine."})
            reviews = sql(postgres.url, "SELECT reviewer_id, submission_id, state FROM reviews_review")
            reviewers, work, states = map(Counter, zip(*reviews, strict=True))
            assert (set(reviewers.values()), states) == ({done}, {"submitted": REVIEWERS * done})
            # The last to ask may find that the least reviewed work is their own, or one that they have had.
            assert set(work.values()) <= {done - 1, done, done + 1}
            assert Counter(work.values())[done] >= REVIEWERS - 4 * done
            stored = sql(postgres.url, "SELECT id, likely_reviews / 100.0 FROM submissions_submission")
            assert Counter(dict(stored)) == work
        assert not any(twice_at_once(asking, {}))

        own = """SELECT 1 FROM reviews_review review JOIN submissions_version version ON version.id = review.version_id
            WHERE version.sent_by_id = review.reviewer_id"""
        assert not sql(postgres.url, own)
        assert "deadlock" not in (postgres.folder / "log").read_text()
