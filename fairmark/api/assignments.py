from dataclasses import replace
from typing import Any
from uuid import UUID

from rest_framework import serializers

from fairmark.api.bodies import Body, as_posted, valid
from fairmark.api.operations import RETRY_KEY, ApiRequest, cleaned, new_id, operation, sent
from fairmark.api.paging import page
from fairmark.api.shapes import CautionsSerializer, Row, Shape, one_of, texts
from fairmark.common.times import last_minute
from fairmark.courses.models import Assignment, AuditEntry
from fairmark.courses.policy import ANYONE, INSTRUCTORS, Seat, member_or_404, seat_or_404, seats
from fairmark.courses.schedule import Phase
from fairmark.portal.forms import AssignmentForm, NewAssignmentForm, PhaseForm, suggested_assignment
from fairmark.portal.reminders import Reminders, load_reminders
from fairmark.workflows.assignments import assignment_create, assignment_update, phase_end

# What a student's pages tell them. A setting that is added later is for staff until it is named here.
FOR_STUDENTS = (
    *("title", "opens_at", "late_until", "late_percent", "top", "reviews_due", "review_percent", "team_size"),
    *("students_form_teams", "only_authors_review", "has_self_assessment", "allows_extra_reviews", "appeal_days"),
)
DEADLINES = ("submissions_close_at", "reviews_close_at")


class UnsubmittedDraftSerializer(Shape):
    review = serializers.UUIDField(source="review_id", allow_null=True, help_text="Null for a draft of the submission.")
    saved_at = serializers.DateTimeField()
    text = serializers.CharField(help_text="The submission's text, or the review's comments.")
    file_names = texts()


class RemindersSerializer(Shape):
    drafts = UnsubmittedDraftSerializer(many=True)
    appeal_answered_at = serializers.DateTimeField(allow_null=True)
    is_self_assessment_due = serializers.BooleanField()


class AssignmentSerializer(Row):
    """Deadlines include their minute, and a student's are their own. Only staff get the grading settings."""

    sometimes = tuple(name for name in AssignmentForm.base_fields if name not in FOR_STUDENTS + DEADLINES)
    course = serializers.UUIDField()
    phase = one_of(Phase)
    reviews_close_at = serializers.DateTimeField(
        allow_null=True, help_text="Null for a student whose extension leaves no time to review."
    )
    reminders = RemindersSerializer(required=False, help_text="For students.")

    class Meta:
        model = Assignment
        fields = ["id", "course", "phase", "published_at", *AssignmentForm.base_fields, "reminders"]


class AssignmentBody(Body):
    """Deadlines include their minute."""

    form = AssignmentForm
    optional = tuple(name for name in AssignmentForm.base_fields if name not in ("title", *DEADLINES))


class NewAssignmentBody(AssignmentBody):
    """What is left out is as its page suggests. Deadlines include their minute."""

    form = NewAssignmentForm


class HistoryEntrySerializer(Row):
    class Meta:
        model = AuditEntry
        fields = ["created_at", "actor", "action"]


@operation(lists=AssignmentSerializer)
def listing(request: ApiRequest, course_id: UUID) -> dict[str, Any]:
    """The course's assignments, by their review deadlines."""
    course = member_or_404(request.user, course_id, ANYONE).course

    def shown(found: list[Assignment]) -> list[dict[str, Any]]:
        own = {seat.assignment.pk: seat for seat in seats(request.user, course_id)}
        reminders = load_reminders([own[one.pk] for one in found], request.received_at)
        return [_shown(request, replace(own[one.pk], assignment=one), reminders[one.pk]) for one in found]

    return page(request, course.assignments.all(), shown, by="reviews_close_at")


@operation(takes=NewAssignmentBody, gives=AssignmentSerializer, status=201, parameters=[RETRY_KEY])
def create(request: ApiRequest, course_id: UUID) -> dict[str, Any]:
    """Instructors: create an assignment."""
    member, body = member_or_404(request.user, course_id, INSTRUCTORS), sent(request)
    form = _form(NewAssignmentForm, suggested_assignment(request.received_at, member.course.time_zone), body)
    return _shown(request, Seat(assignment_create(member, id=new_id(request, body), **form.settings()), member))


@operation(gives=AssignmentSerializer)
def read(request: ApiRequest, assignment_id: UUID) -> dict[str, Any]:
    """An assignment. Students get its instructions once it has opened."""
    seat = seat_or_404(request.user, assignment_id, ANYONE)
    return _shown(request, seat, load_reminders([seat], request.received_at)[assignment_id])


@operation(takes=AssignmentBody, gives=CautionsSerializer)
def edit(request: ApiRequest, assignment_id: UUID) -> dict[str, Any]:
    """Instructors: change some settings."""
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    changes = _form(AssignmentForm, seat.assignment, sent(request)).changes()
    return {"cautions": assignment_update(seat, changes, now=request.received_at)}


@operation(takes=PhaseForm, gives=AssignmentSerializer)
def end_phase(request: ApiRequest, assignment_id: UUID) -> dict[str, Any]:
    """Instructors: end the present phase now. It is named, so that a retry does not end the next one too."""
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    phase_end(seat, **cleaned(request), now=request.received_at)
    return _shown(request, seat)


@operation(lists=HistoryEntrySerializer)
def history(request: ApiRequest, assignment_id: UUID) -> dict[str, Any]:
    """Instructors: what staff have done to the assignment, oldest first."""
    return page(request, seat_or_404(request.user, assignment_id, INSTRUCTORS).assignment.audit_entries.all())


def _form(kind: type[AssignmentForm], assignment: Assignment, body: dict[str, Any]) -> AssignmentForm:
    form = kind(as_posted({**kind(None, assignment).initial, **body}), assignment)
    valid(form)
    return form


def _shown(request: ApiRequest, seat: Seat, reminders: Reminders | None = None) -> dict[str, Any]:
    assignment, phase = seat.assignment, seat.phase(request.received_at)
    settings = dict(AssignmentForm(None, assignment).initial)
    if not seat.member.is_staff:
        readable = FOR_STUDENTS if phase is Phase.UPCOMING else (*FOR_STUDENTS, "instructions")
        settings = {name: settings[name] for name in readable} | {"reminders": reminders}
    return settings | {
        "id": assignment.pk,
        "course": assignment.course_id,
        "phase": phase,
        "published_at": assignment.published_at,
        "submissions_close_at": last_minute(seat.schedule.submissions_due_at),
        "late_until": seat.schedule.late_until and last_minute(seat.schedule.late_until),
        "reviews_close_at": seat.review_deadline and last_minute(seat.review_deadline),
    }
