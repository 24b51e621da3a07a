"""A reviewer writes, changes and deletes comments on lines."""

from dataclasses import asdict, dataclass
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _

from fairmark.common.errors import Invalid, Refused
from fairmark.courses.policy import Seat, require_reviewing
from fairmark.courses.services.teams import member_lock
from fairmark.reviews.models import Review
from fairmark.viewer.models import MAX_COMMENTS, LineComment
from fairmark.viewer.parts import Part
from fairmark.viewer.places import place_of
from fairmark.viewer.rendering.types import QUOTE_CHARACTERS
from fairmark.viewer.works import COMMENTING_STATES, work_of_review


class ChangedElsewhere(Refused):
    def __init__(self, comment: LineComment, remedy: str) -> None:
        changed = _("You changed this comment in another tab, to “%(text)s”.") % {"text": comment.text}
        super().__init__(f"{changed} {remedy}")
        self.revision = comment.revision


@dataclass(frozen=True)
class Spot:
    position: int
    member: int
    first: int
    last: int
    path: str
    place: str
    quote: str


def spot_in(part: Part, member: int, first: int, last: int, *, as_source: bool) -> Spot:
    """Describe lines of the work, which must exist."""
    rendering = part.rendering(member, as_source=as_source)
    blocks = [block for block in rendering.blocks if block.last >= first and block.first <= last]
    if first > last or not blocks:
        raise Invalid(_("The work has no such lines. Reload the page."))
    start, end = blocks[0], blocks[-1]
    path = f"{part.title} › {part.rendering().members[member - 1].path}" if member else part.title
    quote = "\n".join(block.quote for block in blocks).strip()
    if len(quote) >= QUOTE_CHARACTERS:
        quote = f"{quote[:QUOTE_CHARACTERS]}…"
    return Spot(part.position, member, start.first, end.last, path, place_of(start, end, rendering.unit), quote)


def comment_place(
    seat: Seat,
    review: Review,
    *,
    key: UUID,
    revision: int,
    file: int,
    member: int,
    source: bool,
    first: int,
    last: int,
    text: str,
    now: datetime,
) -> LineComment:
    """Takes what `CommentForm` gives. The work may have to be rendered first, so this can raise `Busy`."""
    spot = spot_in(work_of_review(seat, review, now).part(file), member, first, last, as_source=source)
    return comment_save(seat, review, key=key, revision=revision, spot=spot, text=text, now=now)


@transaction.atomic
def comment_save(
    seat: Seat, review: Review, *, key: UUID, revision: int, spot: Spot, text: str, now: datetime
) -> LineComment:
    """Add the comment, or reword it if it is still at the `revision` that the reviewer saw."""
    comment = _locked_comment(seat, review, key, now)
    if comment is None:
        if review.line_comments.count() >= MAX_COMMENTS:
            message = _("A review can have %(most)s comments on lines. Delete one, or add this to another.")
            raise Refused(message % {"most": MAX_COMMENTS})
        return review.line_comments.create(key=key, text=text, revision=revision + 1, **asdict(spot))
    if comment.text != text:
        if comment.revision != revision:
            raise ChangedElsewhere(comment, _("Save again to replace that."))
        comment.text, comment.revision = text, revision + 1
        comment.save(update_fields=["text", "revision"])
    return comment


@transaction.atomic
def comment_delete(seat: Seat, review: Review, *, key: UUID, revision: int, now: datetime) -> None:
    if comment := _locked_comment(seat, review, key, now):
        if comment.revision != revision:
            raise ChangedElsewhere(comment, _("Delete it again if you are sure."))
        comment.delete()


def _locked_comment(seat: Seat, review: Review, key: UUID, now: datetime) -> LineComment | None:
    require_reviewing(seat, now)
    member_lock(seat.member)
    review.refresh_from_db(fields=["state"])
    if review.state == Review.State.DECLINED:
        raise Refused(_("This review was declined, so its comments cannot change."))
    if review.state not in COMMENTING_STATES:
        raise Refused(_("This review was withdrawn, so its comments cannot change."))
    return review.line_comments.filter(key=key).first()
