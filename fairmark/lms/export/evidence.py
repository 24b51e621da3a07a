"""The reviews and staff grades that a run reads, in the columns that `fairmark aggregate` reads.

Submissions and reviewers go by their numbers, so that the command sums them in the same order as a run.
"""

from collections.abc import Iterator, Mapping

from fairmark.common.http import Row
from fairmark.courses.models import Assignment
from fairmark.practice.models import Attempt
from fairmark.reviews.exports import COUNTED, as_given, author_logins
from fairmark.reviews.models import Review, Score
from fairmark.viewer.models import LineComment

type Named = Mapping[str, Assignment]  # in the order of grading history


def review_rows(assignments: Named, *, with_practice: bool) -> Iterator[Row]:
    yield (
        *("assignment", "out_of", "practice", "submission", "authors", "reviewer", "reviewer_login"),
        *("grade", "text", "rating", "rank", "order", "decline_reason"),
    )
    for name, assignment in assignments.items():
        top = as_given(assignment.top)
        if with_practice and assignment.has_practice:
            attempts = Attempt.objects.filter(sample__assignment=assignment).order_by("sample_id", "student_id")
            tried = attempts.values_list("sample", "student", "student__login", "grade", "comment")
            for sample, student, login, grade, text in tried.iterator():
                yield _practice(name), top, 1, sample, "", student, login, as_given(grade), text, *[None] * 4
        authors = author_logins(assignment.team_members.all())
        counted = assignment.reviews.filter(COUNTED).order_by("submission_id", "reviewer_id")
        for submission, reviewer, login, grade, *rest in counted.values_list(
            *("submission", "reviewer", "reviewer__login", "grade"),
            *("comment", "rating", "rank", "number", "decline_reason"),
        ).iterator():
            yield name, top, None, submission, " ".join(authors[submission]), reviewer, login, as_given(grade), *rest


def staff_rows(assignments: Named, *, with_practice: bool) -> Iterator[Row]:
    """`grade` is empty if staff gave none, or gave a penalty. A penalty is in `penalty`, which nothing learns from."""
    yield "assignment", "submission", "grade", "comment", "grader", "penalty"
    for name, assignment in assignments.items():
        if with_practice and assignment.has_practice:
            for sample, grade, reasons in assignment.samples.values_list("pk", "grade", "reasons"):
                yield _practice(name), sample, as_given(grade), reasons, None, None
        work = assignment.submissions.order_by("pk")
        for submission, grade, comment, grader, is_penalty in work.values_list(
            "pk", "staff_grade__grade", "staff_grade__comment", "staff_grade__grader", "staff_grade__is_penalty"
        ).iterator():
            measured_grade, penalty = (None, grade) if is_penalty else (grade, None)
            yield name, submission, as_given(measured_grade), comment, grader, as_given(penalty)


def score_rows(assignments: Named) -> Iterator[Row]:
    yield "assignment", "submission", "reviewer", "criterion", "points", "out_of", "weight", "comment"
    for name, assignment in assignments.items():
        scores = Score.objects.filter(review__in=assignment.reviews.filter(COUNTED))
        in_order = scores.order_by("review__submission_id", "review__reviewer_id", "criterion__position")
        for submission, reviewer, title, comment, *numbers in in_order.values_list(
            *("review__submission", "review__reviewer", "criterion__title", "comment"),
            *("points", "criterion__top", "criterion__weight"),
        ).iterator():
            yield name, submission, reviewer, title, *map(as_given, numbers), comment


def line_comment_rows(assignments: Named) -> Iterator[Row]:
    yield "assignment", "submission", "reviewer", "file", "place", "comment"
    for name, assignment in assignments.items():
        comments = LineComment.objects.filter(review__in=assignment.reviews.filter(COUNTED))
        in_order = comments.order_by("review__submission_id", "review__reviewer_id", "position", "member", "last", "pk")
        for cells in in_order.values_list("review__submission", "review__reviewer", "path", "place", "text").iterator():
            yield name, *cells


def withdrawn_rows(assignments: Named) -> Iterator[Row]:
    """Reviews that were finished, and then stopped counting."""
    yield "assignment", "submission", "reviewer", "reviewer_login", "text"
    for name, assignment in assignments.items():
        withdrawn = assignment.reviews.filter(state=Review.State.WITHDRAWN, finished_at__isnull=False)
        in_order = withdrawn.order_by("submission_id", "reviewer_id")
        for cells in in_order.values_list("submission", "reviewer", "reviewer__login", "comment").iterator():
            yield name, *cells


def _practice(name: str) -> str:
    return f"{name} (practice)"
