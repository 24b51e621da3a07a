"""A course set up again for another term, with none of its students or their work."""

from copy import copy
from datetime import date
from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _

from fairmark.common.errors import Refused
from fairmark.courses.audit import audit
from fairmark.courses.models import Assignment, Course, Enrolment, Role
from fairmark.courses.policy import Seat
from fairmark.courses.rubrics import rubric_copy
from fairmark.courses.services.course import course_create, course_lock, new_code
from fairmark.grading.models import FinalScale, Letter
from fairmark.submissions.models import storage_name
from fairmark.terms.shifting import first_day, shifted_dates

# With the shifted dates, all that a copy takes from an Assignment. A test asks about any new field.
SETTINGS = (
    *("title", "instructions", "grace_minutes", "late_percent", "team_size", "students_form_teams"),
    *("reviews_within_section", "only_authors_review", "has_self_assessment", "top", "reviews_due"),
    *("review_percent", "rating_percent", "appeal_days", "has_practice", "allows_extra_reviews", "check_percent"),
    *("steers_to_checks", "method", "review_grade_method", "shifts_to_staff"),
)


def planned_assignments(course: Course, starts_on: date | None) -> list[tuple[Assignment, Assignment]]:
    """Each assignment with its unsaved copy, the first of which opens on that day."""
    started_on = first_day(course)
    days = (starts_on - started_on).days if starts_on and started_on else 0
    return [(old, _moved(old, days, course.time_zone)) for old in course.assignments.select_related("rubric")]


def _moved(old: Assignment, days: int, zone: str) -> Assignment:
    return Assignment(**{name: getattr(old, name) for name in SETTINGS}, **shifted_dates(old, days, zone))


@transaction.atomic
def course_copy(instructor: Enrolment, *, id: UUID, title: str, starts_on: date | None, with_staff: bool) -> Course:
    """Sending the same form twice gives the same `id`, and makes one course."""
    source, user = instructor.course, instructor.user
    if not (user and user.can_create_courses):
        raise Refused(_("Your account cannot create courses. The site's administrator can allow it."))
    course_lock(source)
    if made := Course.objects.filter(pk=id).first():
        return made
    course = course_create(instructor=user, title=title, time_zone=source.time_zone, id=id)
    owner = course.enrolments.get()
    for old, new in planned_assignments(source, starts_on):
        new.course, new.rubric = course, rubric_copy(old.rubric, course=course)
        new.save(force_insert=True)
        _grading_copy(old, new)
        _samples_copy(old, new)
        audit(Seat(new, owner), _("Copied the assignment from “%(course)s”.") % {"course": source.title})
    if with_staff:
        _staff_copy(instructor, owner)
    return course


def _grading_copy(old: Assignment, new: Assignment) -> None:
    """Not the curve, which was drawn for one class."""
    Letter.objects.bulk_create(Letter(assignment=new, label=one.label, least=one.least) for one in old.letters.all())
    if scale := FinalScale.objects.filter(assignment=old).first():
        FinalScale.objects.create(assignment=new, top=scale.top)


def _samples_copy(old: Assignment, new: Assignment) -> None:
    for sample in old.samples.all():
        twin = copy(sample)
        twin.pk, twin.assignment = None, new
        if sample.file:  # its own, since removing a sample deletes its file
            with sample.file.open("rb") as content:
                twin.file = sample.file.storage.save(storage_name(), content)
        twin.save(force_insert=True)


def _staff_copy(instructor: Enrolment, owner: Enrolment) -> None:
    staff = instructor.course.enrolments.filter(dropped_at=None).exclude(role=Role.STUDENT)
    Enrolment.objects.bulk_create(
        Enrolment(
            course=owner.course,
            **{name: getattr(one, name) for name in ("user_id", "role", "name", "login", "email", "only_sections")},
            invite_code=None if one.user_id else new_code(),
        )
        for one in staff.exclude(pk=instructor.pk).exclude(login=owner.login)
    )
