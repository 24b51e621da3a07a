"""A draft's grades in sum."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from django.db.models import Count, F, QuerySet, Sum

from fairmark.common.numbers import stored
from fairmark.grading.models import Grade

WITH_A_GRADE = (Grade.Status.GRADED, Grade.Status.OVERRIDDEN, Grade.Status.ZERO)


@dataclass(frozen=True)
class Tally:
    counts: dict[str, int]  # students by status
    average: Decimal | None  # of the final grades

    @property
    def students(self) -> int:
        return sum(self.counts.values())


def tally_of(outcomes: QuerySet[Any]) -> Tally:
    """Of `draft_queries.outcomes`."""
    by_status = outcomes.order_by().annotate(status=F("status")).values("status")
    rows = list(by_status.annotate(count=Count("*"), total=Sum(F("final"))))
    graded = [row for row in rows if row["status"] in WITH_A_GRADE]
    average = stored(sum(row["total"] for row in graded) / sum(row["count"] for row in graded)) if graded else None
    return Tally({row["status"]: row["count"] for row in rows}, average)
