"""The words of course mail. None holds a grade, a review, or the name of anyone."""

from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from django.urls import reverse
from django.utils.translation import gettext as _

from fairmark.common.times import deadline
from fairmark.courses.models import Assignment, Enrolment, Role
from fairmark.courses.policy import Seat
from fairmark.courses.schedule import Schedule
from fairmark.courses.services.address_proofs import proven_link
from fairmark.mail.models import Message
from fairmark.mail.writing import Letter, link, writes
from fairmark.notices.audience import audience
from fairmark.notices.events import AMENDMENT_SEPARATOR, Event, Kind
from fairmark.notices.invitations import INVITATION, invited
from fairmark.notices.opting_out import opt_out_code
from fairmark.notices.recipients import address_of, has_opted_out, mailing_courses


@writes(*Kind)
def notice_letters(messages: Sequence[Message], now: datetime) -> dict[Message, Letter]:
    first, by_place = messages[0], {message.place: message for message in messages}
    assignments = Assignment.objects.filter(pk=first.topic, course__in=mailing_courses())
    if not (assignment := assignments.select_related("course").first()):
        return {}
    event = Event(Kind(first.kind), assignment, first.occasion)
    return {by_place[seat.member.pk]: _notice(event, seat) for seat in audience(event, by_place, now)}


def _notice(event: Event, seat: Seat) -> Letter:
    facts = {"assignment": seat.assignment.title, "course": seat.course.title}
    if end := _deadline_in(event.kind, seat.schedule):
        facts["deadline"] = deadline(end, seat.course.time_zone)
    subject, *paragraphs = (words % facts for words in _words(event))
    return Letter(
        address_of(seat.member),
        subject,
        [*paragraphs, link("assignment", seat.assignment.pk)],
        opt_out_link=_opt_out_link(seat.member),
    )


def _deadline_in(kind: Kind, schedule: Schedule) -> datetime | None:
    return {
        Kind.WORK_DUE: schedule.submissions_due_at,
        Kind.LATE_WORK_DUE: schedule.late_until,
        Kind.REVIEWING_OPEN: schedule.reviews_close_at,
        Kind.REVIEWS_DUE: schedule.reviews_close_at,
    }.get(kind)


def _words(event: Event) -> list[str]:
    """The subject, then the paragraphs that lead up to the link."""
    match event.kind:
        case Kind.WORK_DUE:
            return [
                _("Due soon: %(assignment)s (%(course)s)"),
                _("You have not handed in “%(assignment)s” in %(course)s yet."),
                _("It is due by %(deadline)s. Hand it in here:"),
            ]
        case Kind.LATE_WORK_DUE:
            return [
                _("Last day for late work: %(assignment)s (%(course)s)"),
                _("You have not handed in “%(assignment)s” in %(course)s."),
                _("Late work is taken until %(deadline)s:"),
            ]
        case Kind.REVIEWING_OPEN:
            return [
                _("Reviewing is open: %(assignment)s (%(course)s)"),
                _("You can now review “%(assignment)s” in %(course)s."),
                _("Reviews are due by %(deadline)s. Start here:"),
            ]
        case Kind.REVIEWS_DUE:
            return [
                _("Reviews due soon: %(assignment)s (%(course)s)"),
                _("You have reviews left to do for “%(assignment)s” in %(course)s."),
                _("They are due by %(deadline)s:"),
            ]
        case Kind.PUBLISHED if event.occasion == "1":
            return [
                _("Results are out: %(assignment)s (%(course)s)"),
                _("The results of “%(assignment)s” in %(course)s have been published."),
                _("Sign in to see yours:"),
            ]
        case Kind.PUBLISHED:
            return [
                _("Your result has changed: %(assignment)s (%(course)s)"),
                _("Your result for “%(assignment)s” in %(course)s has changed."),
                _("Sign in to see it:"),
            ]
        case Kind.APPEAL_ANSWERED if AMENDMENT_SEPARATOR in event.occasion:
            return [
                _("Appeal answer amended: %(assignment)s (%(course)s)"),
                _("Staff have amended their answer to your appeal about “%(assignment)s” in %(course)s."),
                _("Sign in to read the answer:"),
            ]
        case Kind.APPEAL_ANSWERED:
            return [
                _("Appeal answered: %(assignment)s (%(course)s)"),
                _("Your appeal about “%(assignment)s” in %(course)s has been answered."),
                _("Sign in to read the answer:"),
            ]


@writes(INVITATION)
def invitation_letters(messages: Sequence[Message], now: datetime) -> dict[Message, Letter]:
    unused = invited(UUID(messages[0].topic)).select_related("course")
    places = unused.in_bulk([message.place for message in messages])
    return {
        message: _invitation(place)
        for message in messages
        # A corrected address gets an invitation of its own, within the limits on those.
        if (place := places.get(message.place)) and place.email == message.to and not has_opted_out(place)
    }


def _invitation(place: Enrolment) -> Letter:
    facts = {"course": place.course.title}
    opening = {
        Role.STUDENT: _("You have a place as a student in %(course)s, which uses Fairmark for peer grading."),
        Role.TA: _("You have a place as a teaching assistant in %(course)s, which uses Fairmark for peer grading."),
        Role.INSTRUCTOR: _("You have a place as an instructor in %(course)s, which uses Fairmark for peer grading."),
    }[Role(place.role)]
    paragraphs = [
        opening % facts,
        _("Join here:"),
        proven_link(reverse("invitation", args=[place.invite_code]), place.email),
        _("The link is yours alone and works once, so do not pass it on. If you are not in this course, do nothing."),
    ]
    return Letter(place.email, _("Join %(course)s on Fairmark") % facts, paragraphs, _opt_out_link(place))


def _opt_out_link(place: Enrolment) -> str:
    return link("mail-opt-out", place.pk, opt_out_code(place))
