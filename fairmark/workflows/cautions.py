"""What an instructor should know when they give students more time for their work."""

from datetime import datetime

from django.utils.translation import gettext as _

from fairmark.courses.models import Assignment, Enrolment
from fairmark.courses.policy import Seat
from fairmark.submissions.selectors import own_submissions, work_is_final


def extension_cautions(theirs: Seat, team: list[Enrolment], work_by: datetime, now: datetime) -> list[str]:
    """`theirs` is the student's seat before the extension."""
    assignment, named, cautions = theirs.assignment, {"name": theirs.member}, []
    if len(team) > 1:
        cautions.append(_("The deadline for the work is also that of the rest of the team of %(name)s.") % named)
    if assignment.published_at:
        cautions.append(
            _("Reviewing has ended, so staff will grade the work. Their credit for reviewing stays as it is.")
        )
    elif work_by >= assignment.reviews_close_at:
        cautions.append(_("Their work may arrive after classmates have stopped reviewing. Staff will then grade it."))
    if assignment.reviews.filter(reviewer__in=team).exists():
        cautions.append(_("%(name)s or a team-mate has already seen classmates' work.") % named)
    if work_is_final(theirs, now):
        cautions += _answers_shown(assignment)
    if assignment.reviews.filter(submission__in=own_submissions(theirs)).exists():
        cautions.append(_("If they replace their work, its reviews and any staff grade are withdrawn."))
    return cautions


def reopening_cautions(before: Assignment, after: Assignment, now: datetime) -> list[str]:
    was, becomes = before.schedule, after.schedule
    reopens = was.submissions_close_at <= now < becomes.submissions_close_at
    takes_late_work = (
        was.submissions_close_at <= now and not was.is_in_late_window(now) and becomes.is_in_late_window(now)
    )
    cautions = []
    if (reopens or takes_late_work) and (answers := _answers_shown(after)):
        cautions += [_("Submissions had closed for the students."), *answers]
    if takes_late_work and after.reviews.exists():
        cautions.append(_("Students who have begun reviewing can hand in only with an extension."))
    return cautions


def _answers_shown(assignment: Assignment) -> list[str]:
    """Students can read these once their work is final."""
    cautions = []
    if assignment.rubric.model_answer:
        cautions.append(_("They may have seen the model answer."))
    if assignment.has_practice:
        cautions.append(_("They may have seen the practice samples."))
    return cautions
