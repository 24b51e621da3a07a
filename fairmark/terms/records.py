"""One student's part in one assignment. Each field is listed, so that a new one is not handed out by accident."""

from collections.abc import Sequence
from typing import Any

from fairmark.appeals.models import Appeal, SupersededAnswer
from fairmark.courses.policy import Seat
from fairmark.courses.rubrics import Mark
from fairmark.grading.draft import draft_of
from fairmark.grading.feedback import Feedback, feedback_for
from fairmark.grading.models import Grade
from fairmark.practice.models import Attempt
from fairmark.reviews.marks import with_marks
from fairmark.reviews.models import Review, StaffGrade
from fairmark.reviews.selectors import own_reviews
from fairmark.submissions.models import Version
from fairmark.submissions.selectors import get_draft_uploads, own_submissions
from fairmark.viewer.selectors import comments_for_author

type Record = dict[str, Any]


def own_record(seat: Seat) -> Record:
    assignment, student, feedback = seat.assignment, seat.member, feedback_for(seat)
    versions = Version.objects.filter(submission__in=own_submissions(seat)).order_by("number")
    attempts = Attempt.objects.filter(sample__assignment=assignment, student=student).order_by("sample_id")
    appeals = Appeal.objects.filter(assignment=assignment, student=student)
    assessments = student.self_assessments.filter(submission__assignment=assignment)
    return {
        "extension": assignment.extensions.filter(student=student)
        .values("submissions_close_at", "reviews_close_at")
        .first(),
        "versions": list(versions.values("number", "received_at", "is_late")),
        "self_assessment": assessments.values("points", "criterion_comments", "comment", "saved_at").first(),
        "practice": list(attempts.values("grade", "points", "comment", "created_at")),
        "reviews_written": [_written(review) for review in with_marks(own_reviews(seat), assignment.rubric)],
        "drafts": list(student.drafts.filter(assignment=assignment, is_spent=False).values("name", "answers")),
        "draft_files": list(get_draft_uploads(seat).values("name", "size", "received_size", "updated_at")),
        "pending_submission": student.pending_submissions.filter(assignment=assignment)
        .values("received_at", "state", "error", "text", "files")
        .first(),
        "published_grade": feedback and _grade(feedback.grade) | {"out_of": feedback.grade.publication.top},
        "reviews_received": feedback and _received(feedback),
        "line_comments_received": feedback
        and [{"by": one.by, "where": one.where, "text": one.text} for one in comments_for_author(feedback.grade)],
        "appeals": list(appeals.values("reason", "created_at", "answer", "new_grade", "answered_at")),
        "superseded_appeal_answers": list(
            SupersededAnswer.objects.filter(appeal__in=appeals).values("answer", "new_grade", "answered_at")
        ),
    }


def staff_record(seat: Seat) -> Record:
    assignment, student, work = seat.assignment, seat.member, own_submissions(seat)
    draft = draft_of(assignment)
    # Not the reasons for declining: reviewers are told that only staff read them, and may say how they know the author.
    received = Review.objects.filter(submission__in=work).exclude(finished_at=None).order_by("pk")
    return {
        "latest_grade": draft and [_grade(grade) for grade in draft.grades(draft.results().filter(student=student))],
        "ruling": assignment.rulings.filter(student=student).values("kind", "grade", "reason").first(),
        "staff_grade": StaffGrade.objects.filter(submission__in=work)
        .values("grade", "comment", "is_penalty", "graded_at")
        .first(),
        "reviews_received": list(received.values("state", "grade", "comment", "is_hidden", "report")),
        "their_reviews": list(own_reviews(seat).values("number", "rating", "is_helpful", "is_hidden")),
    }


def _written(review: Review) -> Record:
    fields = "number", "state", "assigned_at", "finished_at", "grade", "rank", "decline_reason"
    return {name: getattr(review, name) for name in fields} | {
        "comment": review.overall_comment,
        "criteria": _criteria(review.marks),
        "line_comments": list(review.line_comments.values("place", "text")),  # not the quotes, which are the author's
    }


def _grade(grade: Grade) -> Record:
    return {
        **{name: getattr(grade, name) for name in ("status", "final_grade", "letter", "reason", "crowd_grade")},
        "work_grade": grade.consensus,
        **{
            name: getattr(grade.result, name)
            for name in ("late_penalty", "review_grade", "reviews_done", "reviews_due", "staff_comment")
        },
    }


def _received(feedback: Feedback) -> list[Record]:
    return [
        {
            "grade": one.grade if feedback.shows_grades else None,
            "comment": one.comment,
            "criteria": _criteria(one.marks),
        }
        for one in feedback.shown_reviews
    ]


def _criteria(marks: Sequence[Mark]) -> list[Record]:
    return [{"criterion": mark.criterion.title, "points": mark.points, "comment": mark.comment} for mark in marks]
