"""Removing what a student wrote, what staff wrote about them, and their name from what others wrote."""

from collections.abc import Sequence

from django.db.models import QuerySet

from fairmark.appeals.models import Appeal, SupersededAnswer
from fairmark.courses.models import AuditEntry, Enrolment
from fairmark.drafts.models import Draft
from fairmark.grading.models import Grade, Result, Ruling
from fairmark.insights.models import Report
from fairmark.practice.models import Attempt
from fairmark.reviews.models import Review, Score, StaffGrade
from fairmark.selfassessment.models import SelfAssessment
from fairmark.submissions.models import Submission
from fairmark.teams.models import TeamInvitation
from fairmark.terms.erasing.blotting import MARK, Blotter, blot, familiar_names
from fairmark.terms.erasing.extent import Extent
from fairmark.viewer.models import LineComment


def own_words_erase(student: Enrolment, extent: Extent) -> None:
    for written in (student.reviews.all(), Attempt.objects.filter(student=student)):
        for one in written:
            one.comment = blot(one.comment)
            one.save(update_fields=["comment"])
    # To its authors it then looks like any hidden review. "[erased]" would tell them that it was by whoever has left.
    student.reviews.exclude(finished_at=None).update(is_hidden=True)
    student.reviews.exclude(decline_reason="").update(decline_reason=MARK)
    Score.objects.filter(review__reviewer=student).update(comment="")
    LineComment.objects.filter(review__reviewer=student).delete()
    Attempt.objects.filter(student=student).update(comments=[])
    student.drafts.all().delete()
    student.self_assessments.all().delete()
    extent.appeals.delete()
    Ruling.objects.filter(student=student).update(reason="")
    Grade.objects.filter(student=student).update(reason="")
    invitations = TeamInvitation.objects.filter(assignment__course=student.course)
    invitations.filter(sender=student).delete()
    invitations.filter(address__in=[student.login.lower(), student.email.lower()]).delete()


def mentions_erase(student: Enrolment, extent: Extent) -> None:
    course, anywhere = student.course, Blotter(student)
    about_them = Blotter(student, also=familiar_names(student))
    their_work = extent.own_work | extent.shared_work
    _feedback_blot(about_them, their_work)
    about_them.apply(_review_drafts(their_work), "answers")
    _feedback_blot(anywhere, Submission.objects.filter(assignment__course=course))
    for teams in (student.teams, student.former_teams):
        about_them.apply(teams.all(), "name")
    attempts = Attempt.objects.filter(sample__assignment__course=course)
    anywhere.apply(attempts, "comment", "comments", keeping_length=True)
    anywhere.apply(Draft.objects.filter(assignment__course=course), "answers")
    anywhere.apply(Appeal.objects.filter(assignment__course=course), "reason", "answer")
    anywhere.apply(SupersededAnswer.objects.filter(appeal__assignment__course=course), "answer")
    anywhere.apply(Ruling.objects.filter(assignment__course=course), "reason")
    anywhere.apply(Grade.objects.filter(publication__assignment__course=course).exclude(reason=""), "reason")
    _history_blot(student, extent.namesakes)
    Report.objects.filter(run__assignment__course=course).delete()  # they name and quote, and are made again
    course.roster_uploads.all().delete()


def _feedback_blot(blotter: Blotter, work: QuerySet[Submission]) -> None:
    reviews = Review.objects.filter(submission__in=work)
    blotter.apply(reviews, "comment", "report", "decline_reason", keeping_length=True)
    blotter.apply(Score.objects.filter(review__in=reviews).exclude(comment=""), "comment", keeping_length=True)
    blotter.apply(LineComment.objects.filter(review__in=reviews), "text", "quote", "path")
    blotter.apply(StaffGrade.objects.filter(submission__in=work), "comment")
    blotter.apply(Result.objects.filter(submission__in=work).exclude(staff_comment=""), "staff_comment")
    blotter.apply(SelfAssessment.objects.filter(submission__in=work), "comment", "criterion_comments")


def _review_drafts(work: QuerySet[Submission]) -> QuerySet[Draft]:
    """A draft repeats its review's words, also after the hand-in."""
    reviews = Review.objects.filter(submission__in=work).only("reviewer", "assignment", "number")
    wanted = {(one.reviewer_id, one.assignment_id, one.draft_name) for one in reviews}
    drafts = Draft.objects.filter(student__in=reviews.values("reviewer")).defer("answers")
    return drafts.filter(pk__in=[one.pk for one in drafts if (one.student_id, one.assignment_id, one.name) in wanted])


def _history_blot(student: Enrolment, namesakes: Sequence[Enrolment]) -> None:
    entries, name = AuditEntry.objects.filter(assignment__course=student.course), str(student)
    entries.filter(actor__endswith=f" ({student.login})").update(actor=MARK)
    # An entry that is headed by their name goes on to the instructor's reason, such as an illness.
    spared = set(Ruling.objects.filter(student__in=namesakes).values_list("assignment", "reason"))
    for entry in entries.filter(action__startswith=f"{name}: "):
        ruling, _, reason = entry.action.removeprefix(name).partition(". ")
        if reason and (entry.assignment_id, reason) not in spared:
            entry.action = f"{name}{ruling}."
            entry.save(update_fields=["action"])
    Blotter(student, also=[] if namesakes else [name]).apply(entries, "action", "actor")
