"""Bringing the class list in line with the LMS's."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from fairmark.common.errors import Refused
from fairmark.courses.models import Assignment, Enrolment, Role
from fairmark.courses.places import FIELDS, place_amend
from fairmark.courses.services.course import course_lock
from fairmark.lti.client import pages
from fairmark.lti.members import identifiers_in, members_settle, unclaimed
from fairmark.lti.models import Link, Member
from fairmark.lti.personal import erased_mark
from fairmark.lti.reading import as_id, as_object, as_text, person_of, role_of
from fairmark.lti.vocabulary import READ_ROSTER, ROSTER_TYPE
from fairmark.sheets.roster_people import MAX_PEOPLE, Person
from fairmark.workflows.dropping import students_drop, students_restore

EVERY = timedelta(days=1)
FEW = 5  # to drop more than so many, and more than half the class, is for the instructor


def sync_request(link: Link, *, now: datetime) -> None:
    Link.objects.filter(pk=link.pk).update(sync_asked_at=now)


def due_links(now: datetime) -> QuerySet[Link]:
    """Those that were asked for, and each day those with an assignment under way."""
    under_way = Exists(Assignment.objects.filter(course=OuterRef("course"), published_at=None))
    due = Q(sync_asked_at__isnull=False) | Q(under_way, sync_tried_at__lte=now - EVERY)
    return Link.objects.filter(due, platform__is_active=True, course__archived_at=None).exclude(roster_url="")


def roster_sync(*, link_id: int, progress: Callable[[float], None]) -> None:
    began = timezone.now()
    link = due_links(began).filter(pk=link_id).select_related("platform", "course").first()
    if link is None:
        return
    outcome, has_failed = _("Fairmark met an unexpected error."), True
    try:
        listed = _students_listed(link)
        if _absent(link, listed, began):
            # Someone who leaves while the pages are read shifts the rest, and a classmate falls between two pages.
            listed |= _students_listed(link)
        outcome, has_failed = _apply(link, listed, began), False
    except Refused as refusal:
        outcome = str(refusal)
    finally:
        row = Link.objects.filter(pk=link.pk)
        row.update(sync_tried_at=began, sync_outcome=outcome, sync_has_failed=has_failed)
        row.filter(sync_asked_at__lte=began).update(sync_asked_at=None)


def _students_listed(link: Link) -> dict[str, Person]:
    listed = {}
    for page in map(as_object, pages(link.platform, READ_ROSTER, link.roster_url, ROSTER_TYPE)):
        if not isinstance(page.get("members"), list):
            raise Refused(_("The LMS's answer was not a class list."))
        if as_text(as_object(page.get("context")).get("id", link.context_id)) != link.context_id:
            raise Refused(_("The LMS answered with another course's class list."))
        for one in map(as_object, page["members"]):
            subject = as_id(one.get("user_id"), "user_id")
            if (one.get("status") or "Active") == "Active" and role_of(one.get("roles")) is Role.STUDENT:
                listed[subject] = person_of(
                    one, student_id=one.get("lis_person_sourcedid"), username=one.get("ext_user_username")
                )
        if len(listed) > MAX_PEOPLE:
            raise Refused(
                _("The LMS lists more than %(most)s students, which is the limit.") % {"most": f"{MAX_PEOPLE:,}"}
            )
    if not listed:
        raise Refused(_("The LMS listed no students."))
    return listed


def _absent(link: Link, listed: Mapping[str, Person], began: datetime) -> list[Enrolment]:
    """Only someone whom the LMS once had can have left it, and not if they have launched since we began to read."""
    members = link.members.filter(place__role=Role.STUDENT, place__dropped_at=None, seen_at__lte=began)
    return [one.place for one in members.select_related("place") if one.place and one.subject not in listed]


@transaction.atomic
def _apply(link: Link, listed: Mapping[str, Person], began: datetime) -> str:
    course, now = link.course, timezone.now()
    course_lock(course)
    erased = Link.objects.filter(pk=link.pk, course__archived_at=None).values_list("erased", flat=True).first()
    if erased is None:
        raise Refused(_("The course was archived or unlinked meanwhile."))
    known = {member.subject: member for member in link.members.select_related("place")}
    link.members.filter(pk__in=[one.pk for one in known.values() if _has_left_unplaced(one, listed, began)]).delete()
    unplaced = [
        Member(link=link, subject=subject, role=Role.STUDENT, person=asdict(person), seen_at=began)
        for subject, person in listed.items()
        if (known[subject].place is None if subject in known else erased_mark(link, subject) not in erased)
    ]
    Member.objects.bulk_create(
        unplaced, update_conflicts=True, unique_fields=["link", "subject"], update_fields=["person", "role"]
    )
    added = members_settle(link, from_whole_list=True)
    _details_update(link, listed)
    returned = [one.place for one in known.values() if one.place and one.was_dropped and one.subject in listed]
    students_restore(course, returned)
    link.members.filter(place__in=returned).update(was_dropped=False)
    absent = _absent(link, listed, began)
    staying = sum(1 for one in known.values() if one.place and one.subject in listed)
    counts = {"listed": len(listed), "added": added, "restored": len(returned), "absent": len(absent)}
    if len(absent) > max(FEW, staying):
        return (
            _(
                "%(listed)s listed: %(added)s added, %(restored)s restored. "
                "Most of the class (%(absent)s) is not listed. "
                "If they have left, drop them in People."
            )
            % counts
        )
    students_drop(course, absent, now=now)
    link.members.filter(place__in=absent).update(was_dropped=True)
    return _("%(listed)s listed: %(added)s added, %(restored)s restored, %(absent)s dropped.") % counts


def _has_left_unplaced(member: Member, listed: Mapping[str, Person], began: datetime) -> bool:
    return member.place is None and member.subject not in listed and member.seen_at <= began


def _details_update(link: Link, listed: Mapping[str, Person]) -> None:
    """A name follows the LMS. An address or id is only filled in, since the instructor may have corrected it."""
    places = list(link.course.enrolments.all())
    taken, used = {place.login for place in places}, identifiers_in(places)
    subjects = dict(link.members.values_list("place", "subject"))
    changed = []
    for place in places:
        if not place.is_staff and (person := listed.get(subjects.get(place.pk, ""))):
            person = unclaimed(person, used)
            offered = {own: getattr(person, key) for key, own in FIELDS.items()}
            news = {own: new for own, new in offered.items() if new and not getattr(place, own)}
            if person.name and person.name != place.name:
                news["name"] = person.name
            if news:
                place_amend(place, news, taken)
                changed.append(place)
    Enrolment.objects.bulk_create(
        changed, update_conflicts=True, unique_fields=["id"], update_fields=[*FIELDS.values(), "login"]
    )
