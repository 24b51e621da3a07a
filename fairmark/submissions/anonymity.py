"""What an author is told about how anonymous their work is."""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from fairmark.cleaning.names import Names, Person, quoted
from fairmark.courses.models import Enrolment
from fairmark.courses.policy import Seat
from fairmark.submissions.models import Copy, File, Version


@dataclass(frozen=True)
class Anonymity:
    text_warning: str
    files: list[File]

    @property
    def is_waiting(self) -> bool:
        return any(file.copy.state == Copy.State.WAITING for file in self.files)

    @property
    def withheld(self) -> list[File]:
        return [file for file in self.files if file.copy.state == Copy.State.WITHHELD]

    @property
    def warnings(self) -> list[str]:
        ready = [file.copy for file in self.files if file.copy.state == Copy.State.READY]
        of_files = [warning for copy in ready for warning in copy.warnings]
        return [self.text_warning, *of_files] if self.text_warning else of_files

    @property
    def changed(self) -> list[File]:
        return [file for file in self.files if file.copy.changes]


def anonymity_of(seat: Seat, version: Version | None) -> Anonymity | None:
    if version is None:
        return None
    found = Names(own_authors(seat, version)).found_in(version.text) if version.text else []
    return Anonymity(_("Your text contains %(names)s.") % {"names": quoted(found)} if found else "", version.file_list)


def own_authors(seat: Seat, version: Version) -> list[Person]:
    """As `authors_of` the student's own work, without a query where students work alone."""
    return authors_of(version) if seat.assignment.team_size > 1 else [_person(seat.member)]


def authors_of(version: Version) -> list[Person]:
    """With those who have left the team, whose names may well be in its work."""
    present = Enrolment.objects.filter(teams__submission=version.submission_id)
    former = Enrolment.objects.filter(former_teams__submission=version.submission_id)
    return [_person(member) for member in present.union(former).order_by("pk")]


def _person(student: Enrolment) -> Person:
    return Person(student.name, [student.login, student.email, student.student_id, student.lms_login])
