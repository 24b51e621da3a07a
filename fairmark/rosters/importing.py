"""Keeping a class list while it is previewed, and carrying out its plan."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db import transaction
from django.utils.translation import gettext as _

from fairmark.common.errors import Invalid, Refused
from fairmark.courses.models import Course, Enrolment, Role
from fairmark.courses.places import FIELDS, new_place, place_amend
from fairmark.courses.services.course import course_lock
from fairmark.rosters.models import RosterUpload
from fairmark.rosters.plan import Choices, Plan, plan_for
from fairmark.sheets.reading import NotText, SheetError
from fairmark.sheets.roster import open_roster
from fairmark.sheets.roster_people import Person
from fairmark.workflows.dropping import students_drop, students_restore

KEPT_FOR = timedelta(days=1)


def upload_create(course: Course, *, name: str, data: bytes) -> RosterUpload:
    """A fault that choosing other columns or an alphabet may mend waits for the preview."""
    try:
        roster = open_roster(name, data)
        if roster.layout is None:
            roster.people()
    except NotText:
        pass
    except SheetError as error:
        raise Invalid(str(error)) from error
    return course.roster_uploads.create(name=name, data=data)


def uploads_expire(*, now: datetime) -> None:
    RosterUpload.objects.filter(created_at__lt=now - KEPT_FOR).delete()


@transaction.atomic
def roster_import(
    upload: RosterUpload, people: Sequence[Person], choices: Choices, *, previewed_key: str, now: datetime
) -> Plan:
    course = upload.course
    course_lock(course)
    if not RosterUpload.objects.filter(pk=upload.pk).delete()[0]:
        raise Refused(_("This list has been imported already."))
    plan = plan_for(course, people, choices)
    if not plan.is_settled:
        raise Refused(_("Nothing was imported. Settle the rows that are marked below first."))
    if plan.key != previewed_key:
        raise Refused(_("Nothing was imported, since your choices or the class changed. Check this new preview."))
    taken = set(course.enrolments.values_list("login", flat=True))
    updates = [*plan.changed, *plan.restored]
    for _person, place, changes in updates:
        place_amend(place, {change.field: change.new for change in changes}, taken)
    # An upsert, since bulk_update's CASE for each field takes many times as long.
    Enrolment.objects.bulk_create(
        [update.place for update in updates],
        update_conflicts=True,
        unique_fields=["id"],
        update_fields=[*FIELDS.values(), "login", "invite_code"],
    )
    Enrolment.objects.bulk_create([new_place(course, person, Role.STUDENT, taken) for person in plan.added])
    students_restore(course, [update.place for update in plan.restored])
    students_drop(course, plan.dropped, now=now)
    return plan
