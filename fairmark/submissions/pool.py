"""Work leaves the class with its last author, and comes back with them."""

from django.db.models import Exists, OuterRef, QuerySet

from fairmark.courses.models import TeamMember
from fairmark.submissions.models import Submission


def pool_settle(submissions: QuerySet[Submission]) -> None:
    has_author = Exists(TeamMember.objects.filter(team=OuterRef("team"), student__dropped_at=None))
    submissions.filter(~has_author, is_set_aside=False).update(is_set_aside=True, in_pool=False)
    submissions.filter(has_author, is_set_aside=True).update(is_set_aside=False, in_pool=True)
