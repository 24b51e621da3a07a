from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal

from django.db.models import Q, QuerySet

from fairmark.common.http import Row
from fairmark.common.numbers import exact
from fairmark.courses.models import TeamMember
from fairmark.courses.policy import Seat
from fairmark.reviews.models import Review
from fairmark.reviews.selectors import reviews_in_sight

COUNTED = Q(state__in=[Review.State.SUBMITTED, Review.State.DECLINED])  # also those of work that has been set aside


def author_logins(members: QuerySet[TeamMember]) -> dict[int, list[str]]:
    """By submission."""
    logins = defaultdict(list)
    for submission_id, login in members.order_by("student__login").values_list("team__submission", "student__login"):
        logins[submission_id].append(login)
    return logins


def as_given(number: Decimal | None) -> Decimal | None:
    """Unrounded, so that what is computed from a file is what a run computes."""
    return None if number is None else Decimal(exact(number))


def review_rows(seat: Seat) -> Iterator[Row]:
    """The reviews that count, in the columns that `fairmark aggregate` reads."""
    authors = author_logins(seat.assignment.team_members.all())
    counted = reviews_in_sight(seat).filter(COUNTED).order_by("submission_id", "reviewer__login")
    yield "submission", "reviewer", "grade", "text", "rating", "rank", "order", "decline_reason"
    for submission_id, reviewer, grade, *rest in counted.values_list(
        "submission", "reviewer__login", "grade", "comment", "rating", "rank", "number", "decline_reason"
    ).iterator():
        yield " ".join(authors[submission_id]) or f"no author {submission_id}", reviewer, as_given(grade), *rest
