"""Whom an event concerns. It is asked when mail is queued, and again when it is sent."""

from collections.abc import Collection
from datetime import datetime

from fairmark.courses.models import Assignment, TeamMember
from fairmark.courses.policy import Seat
from fairmark.courses.schedule import Phase
from fairmark.grading.models import Publication, Ruling
from fairmark.grading.publishing import as_seen
from fairmark.notices.events import Event, Kind, occasions
from fairmark.notices.recipients import listening_seats
from fairmark.reviews.duty import declines, declines_that_do_not_count, duties
from fairmark.reviews.standing import standing


def audience(event: Event, places: Collection[int] | None, now: datetime) -> list[Seat]:
    """Among the given places, or in the whole class."""
    assignment = event.assignment
    seats = listening_seats(assignment, places, is_reminder=event.kind.is_reminder)
    if event.kind is Kind.APPEAL_ANSWERED:
        return seats
    if event.kind is Kind.PUBLISHED:
        changed = _given_another_grade(assignment, int(event.occasion))
        return [seat for seat in seats if seat.member.pk in changed and seat.phase(now) is Phase.PUBLISHED]
    excused = set(assignment.rulings.filter(kind=Ruling.Kind.EXCUSED).values_list("student", flat=True))
    seats = [
        seat
        for seat in seats
        if seat.member.pk not in excused and occasions(seat.schedule, now).get(event.kind) == event.occasion
    ]
    return _with_work_left(event, seats, now)


def _with_work_left(event: Event, seats: list[Seat], now: datetime) -> list[Seat]:
    """What the home page would ask of each, worked out for a whole class at once."""
    assignment = event.assignment
    members = TeamMember.objects.filter(assignment=assignment, team__submission__isnull=False)
    authors = set(members.values_list("student", flat=True))
    if event.kind is Kind.WORK_DUE:
        return [seat for seat in seats if seat.member.pk not in authors]
    begun = set(assignment.reviews.values_list("reviewer", flat=True).distinct())
    idle = {seat.member.pk for seat in seats} - authors - begun
    if event.kind is Kind.LATE_WORK_DUE:
        return [seat for seat in seats if seat.member.pk in idle]
    if event.kind is Kind.REVIEWING_OPEN:
        seats = [seat for seat in seats if seat.member.pk not in begun]
    may_review = [
        seat
        for seat in seats
        if seat.member.pk not in idle or not (assignment.only_authors_review or seat.schedule.is_in_late_window(now))
    ]
    return _with_reviews_left(assignment, may_review, now)


def _with_reviews_left(assignment: Assignment, seats: list[Seat], now: datetime) -> list[Seat]:
    duty = duties(assignment, [seat.member.pk for seat in seats])
    # Declines that do not count can leave someone with a duty and nothing that they may take. They are few.
    doubtful = set(declines_that_do_not_count(declines(assignment)).values_list("reviewer", flat=True))
    return [
        seat
        for seat in seats
        if not duty[seat.member.pk].is_met and (seat.member.pk not in doubtful or _can_go_on(seat, now))
    ]


def _can_go_on(seat: Seat, now: datetime) -> bool:
    found = standing(seat, now)
    return bool(found.open_review or found.can_start)


def _given_another_grade(assignment: Assignment, number: int) -> set[int]:
    publications = {one.number: one for one in assignment.publications.filter(number__in=[number - 1, number])}
    before, after = _shown(publications.get(number - 1)), _shown(publications[number])
    return {student for student, shown in after.items() if shown != before.get(student)}


def _shown(publication: Publication | None) -> dict[int, object]:
    if publication is None:
        return {}
    grades = publication.current_grades().select_related("publication")
    grades = grades.only("publication__top", "student", "status", "final_grade", "letter", "reason")
    return {grade.student_id: (grade.publication.top, as_seen(grade)) for grade in grades}
