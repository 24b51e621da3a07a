"""Sending the outbox. A job works for a few seconds and takes assignments in turn, so no class holds up another."""

import time
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from django.db.models import F, QuerySet
from django.utils import timezone

from fairmark.common.errors import Refused
from fairmark.lti.client import call
from fairmark.lti.columns import as_number, scores_url
from fairmark.lti.models import Placement, Score
from fairmark.lti.transport import Answer, Unavailable
from fairmark.lti.vocabulary import SCORE_TYPE, WRITE_SCORES

JOB_SECONDS = 8.0  # under the sweep's interval, so that the next sweep starts the next job
TURN = 50  # scores
FAULTS_IN_A_ROW = 5  # then the LMS is taken to be down
MAX_ATTEMPTS = 12
FIRST_WAIT = timedelta(seconds=30)
LONGEST_WAIT = timedelta(hours=6)
_PASSING = (408, 409)  # Moodle answers 409 if the grade was touched in the same second


def due_scores(now: datetime) -> QuerySet[Score]:
    return Score.objects.filter(
        state=Score.State.QUEUED,
        due_at__lte=now,
        student__dropped_at=None,
        student__lms_member__isnull=False,
        placement__link__platform__is_active=True,
    )


def scores_send(*, progress: Callable[[float], None]) -> None:
    deadline = time.monotonic() + JOB_SECONDS
    while placement := _next_placement():
        Placement.objects.filter(pk=placement.pk).update(served_at=timezone.now())
        try:
            _take_turn(placement, deadline)
        except Unavailable as outage:
            _postpone(due_scores(timezone.now()).filter(placement=placement), str(outage), outage.wait_seconds)
        except Refused as refusal:  # unless a launch has brought the column meanwhile
            stuck = due_scores(timezone.now()).filter(placement=placement, placement__column_url=placement.column_url)
            stuck.update(state=Score.State.FAILED, error=str(refusal))
        if time.monotonic() > deadline:
            return


def _next_placement() -> Placement | None:
    waiting = Placement.objects.filter(pk__in=due_scores(timezone.now()).values("placement"))
    return waiting.select_related("link__platform").order_by(F("served_at").asc(nulls_first=True)).first()


def _take_turn(placement: Placement, deadline: float) -> None:
    url, faults = scores_url(placement), 0
    due = due_scores(timezone.now()).filter(placement=placement).select_related("student__lms_member")
    # Those that have never been tried go first, so that a few which always fail cannot stand in their way.
    for score in due.order_by(F("stamped_at").asc(nulls_first=True), "pk")[:TURN]:
        answer = _send(placement, score, url)
        faults = faults + 1 if answer and answer.status >= 500 else 0
        if answer and faults == FAULTS_IN_A_ROW:
            raise Unavailable(answer.problem)
        if time.monotonic() > deadline:
            return


def _send(placement: Placement, score: Score, url: str) -> Answer | None:
    row = Score.objects.filter(pk=score.pk, revision=score.revision, state=Score.State.QUEUED)
    stamp = timezone.now()
    if score.stamped_at:  # an LMS refuses a score that is not later than the last, and Moodle counts in seconds
        stamp = max(stamp, score.stamped_at + timedelta(seconds=1))
    if not row.filter(stamped_at=score.stamped_at).update(stamped_at=stamp):
        return None
    answer = call(placement.link.platform, WRITE_SCORES, url, SCORE_TYPE, _body(score, stamp))
    if answer.is_success:
        row.update(state=Score.State.SENT, error="")
    elif answer.status >= 500 or answer.status in _PASSING:
        _postpone(row, answer.problem)
    else:
        row.update(state=Score.State.FAILED, error=answer.problem)
    return answer


def _body(score: Score, stamp: datetime) -> dict[str, Any]:
    body: dict[str, Any] = {
        "userId": score.student.lms_member.subject,
        "timestamp": stamp.isoformat(timespec="milliseconds"),
        # Or Canvas would record work as handed in now, and apply its own late penalty.
        "https://canvas.instructure.com/lti/submission": {"new_submission": False},
    }
    if score.given is None:
        return body | {"activityProgress": "Initialized", "gradingProgress": "NotReady"}
    return body | {
        "activityProgress": "Completed",
        "gradingProgress": "FullyGraded",
        "scoreGiven": as_number(score.given),
        "scoreMaximum": as_number(score.maximum),
    }


def _postpone(scores: QuerySet[Score], error: str, wait_seconds: int = 0) -> None:
    for attempts in sorted(set(scores.values_list("attempts", flat=True)), reverse=True):
        wait = min(max(FIRST_WAIT * 2**attempts, timedelta(seconds=wait_seconds)), LONGEST_WAIT)
        state = Score.State.QUEUED if attempts + 1 < MAX_ATTEMPTS else Score.State.FAILED
        scores.filter(attempts=attempts).update(
            state=state, attempts=attempts + 1, due_at=timezone.now() + wait, error=error
        )
