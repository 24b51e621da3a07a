"""From leads to the flags that staff read."""

from collections.abc import Iterable, Sequence

from django.utils.text import Truncator, get_text_list
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from fairmark.courses.models import Assignment
from fairmark.insights.findings import Evidence
from fairmark.insights.flags import leads_in
from fairmark.insights.flags.leads import Clue
from fairmark.insights.ledger import Ledger
from fairmark.insights.models import Flag, Report

MOST_EVIDENCE = 12
MOST_NAMES = 4
QUOTE_CHARACTERS = 400


def flags_of(report: Report, assignments: Sequence[Assignment], ledgers: Sequence[Ledger]) -> list[Flag]:
    current = assignments[-1]
    names = {member.pk: str(member) for member in current.course.enrolments.only("name", "login", "course")}
    homes = {
        work: (assignment, ledger.authors.get(work, ()))
        for assignment, ledger in zip(assignments, ledgers, strict=True)
        for work in {*ledger.by_submission, *(decline.submission for decline in ledger.declined)}
    }

    def listed(students: Iterable[int]) -> str:
        named = [names[student] for student in students]
        if len(named) > MOST_NAMES:
            named, rest = named[: MOST_NAMES - 1], len(named) - MOST_NAMES + 1
            named.append(ngettext("%(count)s other", "%(count)s others", rest) % {"count": rest})
        return str(get_text_list(named, _("and")))

    def evidence(clue: Clue) -> Evidence:
        assignment, authors = homes[clue.review.submission]
        return Evidence(
            assignment=str(assignment.pk),
            earlier_title="" if assignment == current else assignment.title,
            submission=clue.review.submission,
            authors=listed(authors) or _("Set-aside work"),
            reviewer=names[clue.review.reviewer],
            fact=clue.fact,
        )

    return [
        Flag(
            report_id=report.pk,
            kind=kind,
            subject=listed(lead.students)
            or _("The work of %(authors)s") % {"authors": evidence(lead.clues[0])["authors"]},
            summary=lead.summary,
            quote=Truncator(lead.quote).chars(QUOTE_CHARACTERS),
            evidence=[evidence(clue) for clue in lead.clues[:MOST_EVIDENCE]],
            more_evidence=len(lead.clues[MOST_EVIDENCE:]),
        )
        for kind, lead in leads_in(ledgers)
    ]
