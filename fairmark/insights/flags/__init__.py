"""Things worth a look. Each search takes the course's ledgers, the assignment's own last, and is linear in them."""

from collections.abc import Callable, Iterator, Sequence

from fairmark.insights.flags.constant import constant_grades
from fairmark.insights.flags.copying import copied_comments
from fairmark.insights.flags.declining import habitual_declining
from fairmark.insights.flags.disagreement import sharp_disagreement
from fairmark.insights.flags.favouring import mutual_favours
from fairmark.insights.flags.haste import done_in_seconds
from fairmark.insights.flags.leads import Lead
from fairmark.insights.ledger import Ledger
from fairmark.insights.models import Flag

SEARCHES: dict[Flag.Kind, Callable[[Sequence[Ledger]], Iterator[Lead]]] = {
    Flag.Kind.FAVOURING: mutual_favours,
    Flag.Kind.COPYING: copied_comments,
    Flag.Kind.CONSTANT: constant_grades,
    Flag.Kind.HASTE: done_in_seconds,
    Flag.Kind.DECLINING: habitual_declining,
    Flag.Kind.DISAGREEMENT: sharp_disagreement,
}


def leads_in(ledgers: Sequence[Ledger]) -> list[tuple[Flag.Kind, Lead]]:
    """Kind by kind, the strongest first."""
    return [
        (kind, lead)
        for kind, search in SEARCHES.items()
        for lead in sorted(search(ledgers), key=lambda lead: -lead.strength)
    ]
