from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from fairmark.common.forms import MAX_COMMENT_CHARACTERS, EditingForm, LongTextField
from fairmark.courses.models import Assignment
from fairmark.courses.scoring import ScoringForm
from fairmark.selfassessment.models import SelfAssessment


class SelfAssessmentForm(ScoringForm, EditingForm):
    comment = LongTextField(
        label=_("What went well, and what would you improve?"), required=False, max_length=MAX_COMMENT_CHARACTERS
    )

    def __init__(self, data: QueryDict | None, *, assignment: Assignment, given: SelfAssessment | None) -> None:
        # Points mean nothing on another rubric, but the comment still does.
        scored = given if given and given.rubric_id == assignment.rubric_id else None
        super().__init__(
            data,
            assignment=assignment,
            points=scored.given_points if scored else (),
            comments=scored.criterion_comments if scored else (),
            initial={"comment": given.comment if given else ""},
        )
