"""Teams from a file or pasted rows, read and matched as a roster is: by id or address, and never by name."""

from django.utils.translation import gettext as _

from fairmark.common.errors import Invalid
from fairmark.courses.models import Course, Enrolment
from fairmark.courses.selectors import students_of
from fairmark.rosters.matching import Doubt, Match, matches
from fairmark.sheets.reading import SheetError, at_line
from fairmark.sheets.roster import open_roster
from fairmark.sheets.roster_people import quoted
from fairmark.teams.grouping import Proposal, teams_named


def teams_from_file(course: Course, source: str, data: bytes) -> Proposal:
    try:
        roster = open_roster(source, data)
        people = roster.people()
    except SheetError as error:
        raise Invalid(str(error)) from error
    if not any(person.group for person in people):
        raise Invalid(_("%(file)s gives nobody a team. It needs a column headed Team or Group.") % {"file": source})
    written: dict[Enrolment, str] = {}
    left_out = []
    for match in matches(people, list(students_of(course.pk))):
        if match.conflict:
            raise Invalid(at_line(source, match.person.line, match.conflict))
        if match.place and not match.doubt:
            written[match.place] = match.person.group
        else:
            left_out.append(_why_left_out(match))
    if not written:
        raise Invalid(
            _("%(file)s matches no student of this course. %(example)s") % {"file": source, "example": left_out[0]}
        )
    groups, notes = teams_named(written)
    return Proposal(groups, [*left_out, *roster.notes, *notes])


def _why_left_out(match: Match) -> str:
    said = {"line": match.person.line, "name": match.place, "id": quoted(match.person.identifiers[0][1])}
    if match.doubt is Doubt.UNLIKE:
        return _("Line %(line)s was left out, as it matches %(name)s only in part.") % said
    if match.doubt is Doubt.ZEROS and match.place:
        note = _("Line %(line)s was left out, as its id differs in leading zeros from that of %(name)s, %(id)s.")
        return note % (said | {"id": match.place.student_id})
    return _("Line %(line)s was left out, as no student of this course has %(id)s.") % said
