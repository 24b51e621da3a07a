"""Someone's deadlines in all their courses, as iCalendar."""

from datetime import datetime, timedelta

from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext as _
from icalendar import Calendar, Event

from fairmark.accounts.models import User
from fairmark.common.http import site_link
from fairmark.common.times import deadline, last_minute
from fairmark.courses.policy import Seat, seats
from fairmark.grading.rulings import excused_from

REFRESH = timedelta(hours=1)


def calendar_of(user: User, request: HttpRequest, now: datetime) -> bytes:
    calendar = Calendar()
    calendar.add("prodid", "-//Fairmark//Deadlines//EN")
    calendar.add("version", "2.0")
    calendar.add("x-wr-calname", _("Fairmark deadlines"))
    calendar.add("refresh-interval", REFRESH, parameters={"VALUE": "DURATION"})
    excused = excused_from(user)
    for seat in seats(user):
        if seat.assignment.pk in excused:
            continue
        page = site_link(request, reverse("assignment", args=[seat.assignment.pk]))
        for what, summary, end in (
            ("work", _("Work due: %(assignment)s (%(course)s)"), seat.schedule.submissions_due_at),
            ("reviews", _("Reviews due: %(assignment)s (%(course)s)"), seat.review_deadline),
        ):
            if end:
                calendar.add_component(_event(seat, what, summary, end, page, now))
    return bytes(calendar.to_ical())


def _event(seat: Seat, what: str, summary: str, end: datetime, page: str, now: datetime) -> Event:
    titles = {"assignment": seat.assignment.title, "course": seat.course.title}
    due = _("Due by %(deadline)s.") % {"deadline": deadline(end, seat.course.time_zone)}
    event = Event()
    event.add("uid", f"{seat.assignment.pk}-{what}")  # no date in it, so a moved deadline moves the entry
    event.add("dtstamp", now)
    event.add("dtstart", last_minute(end))
    event.add("dtend", end)
    event.add("summary", " ".join((summary % titles).split()))
    event.add("description", f"{due}\n{page}")
    event.add("url", page)
    event.add("transp", "TRANSPARENT")  # does not show its owner as busy
    return event
