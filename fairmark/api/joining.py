from typing import Any
from uuid import UUID

from rest_framework import serializers

from fairmark.api.bodies import Body, Id
from fairmark.api.operations import ApiRequest, operation, sent
from fairmark.api.paging import ListPagination, page
from fairmark.api.shapes import CountSerializer, Shape
from fairmark.courses.policy import INSTRUCTORS, member_or_404
from fairmark.courses.services import joining
from fairmark.notices.invitations import invitations_send


class JoinRequestSerializer(Shape):
    id = serializers.IntegerField()
    name = serializers.CharField(source="user.name")
    login = serializers.CharField(source="user.sign_in_name")
    created_at = serializers.DateTimeField()
    address_is_listed = serializers.BooleanField()
    has_other_account = serializers.BooleanField(help_text="Another account has the email, so approval is refused.")
    name_is_listed = serializers.BooleanField(help_text="It could be a second place, or an attempt at a classmate's.")


class Decision(Body):
    requests = serializers.ListField(child=Id(), max_length=ListPagination.max_page_size)
    approve = serializers.BooleanField()


class Mailing(Body):
    again = serializers.BooleanField(default=False, help_text="To those who were mailed a day ago or more.")


class MailedSerializer(Shape):
    queued = serializers.IntegerField()
    held = serializers.IntegerField(help_text="Kept back by the daily limits.")


@operation(lists=JoinRequestSerializer)
def requests(request: ApiRequest, course_id: UUID) -> dict[str, Any]:
    """Instructors: those who came by the join link, and wait."""
    return page(request, joining.join_requests(member_or_404(request.user, course_id, INSTRUCTORS).course))


@operation(takes=Decision, gives=CountSerializer)
def decide(request: ApiRequest, course_id: UUID) -> dict[str, int]:
    """Instructors: approve requests to join, or turn them away."""
    course, body = member_or_404(request.user, course_id, INSTRUCTORS).course, sent(request)
    service = joining.join_requests_approve if body["approve"] else joining.join_requests_reject
    return {"count": service(course=course, request_ids=body["requests"])}


@operation(takes=Mailing, gives=MailedSerializer)
def invite(request: ApiRequest, course_id: UUID) -> dict[str, int]:
    """Instructors: email their personal links to those who have not joined."""
    member = member_or_404(request.user, course_id, INSTRUCTORS)
    queued, held = invitations_send(member, **sent(request), now=request.received_at)
    return {"queued": queued, "held": held}
