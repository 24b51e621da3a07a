from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from rest_framework import serializers

from fairmark.api.bodies import Body, as_posted, valid
from fairmark.api.operations import ApiRequest, operation, sent
from fairmark.api.shapes import MemberSerializer, Shape, texts
from fairmark.common.errors import Invalid
from fairmark.courses.policy import INSTRUCTORS, member_or_404
from fairmark.rosters.forms import UploadForm
from fairmark.rosters.importing import roster_import, upload_create
from fairmark.rosters.models import RosterUpload
from fairmark.rosters.plan import plan_for
from fairmark.rosters.preview_form import COLUMNS, QUESTIONS, PreviewForm
from fairmark.rosters.previews import reading_of


class RosterChoices(Body):
    form = PreviewForm
    leave_out = texts(required=False, help_text="The `key` of each row to leave out.")
    sheet = serializers.CharField(default="", allow_blank=True, help_text="One of `sheets`.")
    alphabet = serializers.CharField(default="", allow_blank=True, help_text="One of `alphabets`.")

    def get_fields(self) -> dict[str, Any]:
        fields = super().get_fields()
        for doubt, (question, answers) in QUESTIONS.items():
            choices = [(str(answer), meaning) for answer, meaning in answers]
            fields[str(doubt)] = serializers.ChoiceField(choices, required=False, help_text=question)
        for name in COLUMNS:
            about = "A place in `titles`, from 0, or null for none. By default, the one that is recognised."
            fields[f"column_{name}"] = serializers.IntegerField(required=False, allow_null=True, help_text=about)
        return fields


class RosterConfirmation(RosterChoices):
    key = serializers.CharField(help_text="That of a preview with the same choices.")


class RosterRowSerializer(Shape):
    key = serializers.CharField()
    line = serializers.IntegerField()
    name = serializers.CharField()
    email = serializers.CharField()
    student_id = serializers.CharField()
    section = serializers.CharField()
    not_a_student = serializers.CharField(help_text="What in the file says so.")


class RosterChangeSerializer(Shape):
    field = serializers.CharField()
    old = serializers.CharField()
    new = serializers.CharField()


class RosterUpdateSerializer(Shape):
    person = MemberSerializer(source="place")
    changes = RosterChangeSerializer(many=True)


class RosterMatchSerializer(Shape):
    row = RosterRowSerializer(source="person")
    person = MemberSerializer(source="place", allow_null=True)
    doubt = serializers.CharField(allow_null=True, help_text="Answer it in the choice of this name.")
    conflict = serializers.CharField()


class RosterPlanSerializer(Shape):
    key = serializers.CharField(source="plan.key")
    is_settled = serializers.BooleanField(source="plan.is_settled", help_text="No conflict, and no open doubt.")
    added = RosterRowSerializer(source="plan.added", many=True)
    changed = RosterUpdateSerializer(source="plan.changed", many=True)
    restored = RosterUpdateSerializer(source="plan.restored", many=True)
    dropped = MemberSerializer(source="plan.dropped", many=True)
    absent = MemberSerializer(source="plan.absent", many=True, help_text="In the course, and not in the file.")
    marked = RosterRowSerializer(source="plan.marked", many=True)
    unchanged = serializers.IntegerField(source="plan.unchanged")
    questions = RosterMatchSerializer(many=True)
    titles = texts()
    notes = texts(source="roster.notes")
    sheets = texts(source="roster.sheets")
    alphabets = texts()


class RosterUploadSerializer(Shape):
    id = serializers.UUIDField()


@operation(takes=UploadForm, gives=RosterUploadSerializer, status=201)
def upload(request: ApiRequest, course_id: UUID) -> RosterUpload:
    """Instructors: send a class list, as a file or as text. Nothing changes until it is confirmed."""
    course = member_or_404(request.user, course_id, INSTRUCTORS).course
    form = UploadForm(as_posted({"text": sent(request).get("text")}), request.FILES)
    valid(form)
    return upload_create(course, **form.content())


@operation(takes=RosterChoices, gives=RosterPlanSerializer)
def preview(request: ApiRequest, course_id: UUID, upload_id: UUID) -> dict[str, Any]:
    """Instructors: what importing the list with these choices would do."""
    return _import(request, _upload(request, course_id, upload_id))


@operation(takes=RosterConfirmation, gives=RosterPlanSerializer)
def confirm(request: ApiRequest, course_id: UUID, upload_id: UUID) -> dict[str, Any]:
    """Instructors: do what the preview showed. The list is then gone."""
    return _import(request, _upload(request, course_id, upload_id))


@operation()
def discard(request: ApiRequest, course_id: UUID, upload_id: UUID) -> None:
    """Instructors: discard a class list."""
    _upload(request, course_id, upload_id).delete()


def _upload(request: ApiRequest, course_id: UUID, upload_id: UUID) -> RosterUpload:
    return get_object_or_404(member_or_404(request.user, course_id, INSTRUCTORS).course.roster_uploads, pk=upload_id)


def _import(request: ApiRequest, upload: RosterUpload) -> dict[str, Any]:
    """With a key it is done, and without one only planned."""
    body = {name: "" if value is None else value for name, value in sent(request).items()}
    reading = reading_of(upload, as_posted(body))
    form, people, roster = reading.form, reading.people, reading.outline
    valid(form)
    if reading.fault:
        raise Invalid(reading.fault)
    if "key" in body:
        plan = roster_import(upload, people, form.choices(), previewed_key=body["key"], now=request.received_at)
    else:
        plan = plan_for(upload.course, people, form.choices())
    questions = [*plan.conflicts, *(match for matches in plan.doubts.values() for match in matches)]
    shown = {"plan": plan, "roster": roster, "questions": questions}
    return shown | {"titles": form.titles, "alphabets": list(roster.code_pages)}
