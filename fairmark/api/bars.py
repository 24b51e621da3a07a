from typing import Any
from uuid import UUID

from rest_framework import serializers

from fairmark.api.bodies import Body, Id, as_posted, valid
from fairmark.api.operations import ApiRequest, operation, sent
from fairmark.api.paging import page
from fairmark.api.shapes import MemberSerializer, Shape
from fairmark.courses.policy import INSTRUCTORS, member_or_404
from fairmark.teams.bars import bar_add, bar_remove, bars_of
from fairmark.teams.forms import PairForm


class BarSerializer(Shape):
    id = serializers.IntegerField()
    one = MemberSerializer(source="from_enrolment")
    other = MemberSerializer(source="to_enrolment")


class Pair(Body):
    one = Id()
    other = Id()


class BarredSerializer(Shape):
    reviews_withdrawn = serializers.IntegerField()


@operation(lists=BarSerializer)
def listing(request: ApiRequest, course_id: UUID) -> dict[str, Any]:
    """Instructors: the pairs of students who never review each other."""
    member_or_404(request.user, course_id, INSTRUCTORS)
    return page(request, bars_of(course_id))


@operation(takes=Pair, gives=BarredSerializer)
def add(request: ApiRequest, course_id: UUID) -> dict[str, int]:
    """Instructors: keep two students from reviewing each other."""
    member = member_or_404(request.user, course_id, INSTRUCTORS)
    return {"reviews_withdrawn": bar_add(member, **valid(PairForm(member.course, as_posted(sent(request)))))}


@operation()
def remove(request: ApiRequest, course_id: UUID, bar_id: int) -> None:
    """Instructors: lift a bar."""
    bar_remove(member_or_404(request.user, course_id, INSTRUCTORS), bar_id)
