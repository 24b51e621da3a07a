from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from django.http import Http404
from django.utils.translation import gettext_lazy as _
from rest_framework import serializers
from rest_framework.exceptions import APIException

from fairmark.api.bodies import Body, as_posted, valid
from fairmark.api.operations import ApiRequest, chosen, operation, sent
from fairmark.api.paging import page
from fairmark.api.review_shapes import LineCommentSerializer
from fairmark.api.shapes import Shape
from fairmark.reviews.models import Review
from fairmark.reviews.policy import own_review_or_404
from fairmark.viewer.forms import CommentForm
from fairmark.viewer.models import LineComment
from fairmark.viewer.rendering.isolation import Busy
from fairmark.viewer.rendering.types import Rendering
from fairmark.viewer.services import comment_delete, comment_place
from fairmark.viewer.works import work_of_review


class OwnLineCommentSerializer(LineCommentSerializer):
    key = serializers.UUIDField()
    revision = serializers.IntegerField()


class LineCommentBody(Body):
    form = CommentForm
    without = ("key",)
    optional = ("file", "member")
    revision = serializers.IntegerField(
        min_value=0, max_value=10**9, required=False, help_text="As read. If the comment has changed since, 409."
    )


class PartChoice(Shape):
    file = serializers.IntegerField(min_value=0, default=0, help_text="Its place among the files; 0 is the text.")
    member = serializers.IntegerField(min_value=0, default=0, help_text="Which file in that zip, from 1.")


class BlockSerializer(Shape):
    first = serializers.IntegerField()
    last = serializers.IntegerField()
    quote = serializers.CharField(help_text="How it begins.")


class ZipMemberSerializer(Shape):
    path = serializers.CharField()


class LinesSerializer(Shape):
    unit = serializers.CharField(help_text="What the numbers count, such as lines or pages.")
    blocks = BlockSerializer(many=True)
    members = ZipMemberSerializer(many=True)
    note = serializers.CharField()


class Unavailable(APIException):
    status_code = 503
    default_detail = _("The server is busy. Try again in a moment.")
    wait = 2


@operation(gives=LinesSerializer, filters=PartChoice)
def lines(request: ApiRequest, review_id: UUID) -> Rendering:
    """Students: the places in the work that can take a comment."""
    seat, review = own_review_or_404(request.user, review_id)
    wanted = chosen(request)
    with _reading_the_work(review):
        return work_of_review(seat, review, request.received_at).part(wanted["file"]).rendering(wanted["member"])


@operation(lists=OwnLineCommentSerializer)
def listing(request: ApiRequest, review_id: UUID) -> dict[str, Any]:
    """Students: your comments on lines."""
    review = own_review_or_404(request.user, review_id)[1]
    comments = review.line_comments  # they quote the work, which a withdrawn review no longer shows
    return page(request, comments.none() if review.state == Review.State.WITHDRAWN else comments.all())


@operation(takes=LineCommentBody, gives=OwnLineCommentSerializer)
def save(request: ApiRequest, review_id: UUID, key: UUID) -> LineComment:
    """Students: add a comment under a key of your choice, or reword it."""
    seat, review = own_review_or_404(request.user, review_id)
    defaults = {"key": key, "file": 0, "member": 0, "revision": _revision(review, key)}
    body = valid(CommentForm(as_posted(defaults | sent(request))))
    with _reading_the_work(review):
        return comment_place(seat, review, **body, now=request.received_at)


@operation()
def delete(request: ApiRequest, review_id: UUID, key: UUID) -> None:
    """Students: delete a comment."""
    seat, review = own_review_or_404(request.user, review_id)
    comment_delete(seat, review, key=key, revision=_revision(review, key), now=request.received_at)


def _revision(review: Review, key: UUID) -> int:
    return review.line_comments.filter(key=key).values_list("revision", flat=True).first() or 0


@contextmanager
def _reading_the_work(review: Review) -> Iterator[None]:
    if review.state == Review.State.WITHDRAWN:
        raise Http404
    try:
        yield
    except Busy:
        raise Unavailable from None
