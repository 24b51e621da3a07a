"""After reviewing closes, review settings can be relaxed, and restored to what students worked under."""

from datetime import datetime

from django.utils.translation import gettext as _

from fairmark.common.errors import Refused
from fairmark.courses.models import Assignment
from fairmark.grading.models import ReviewRulesAtClose
from fairmark.reviews.dues import dues_note

RESTRICTIONS = ("reviews_within_section", "only_authors_review")
RULE_FIELDS = ("reviews_due", *RESTRICTIONS)


def apply_review_rule_change(before: Assignment, after: Assignment, now: datetime) -> None:
    """Refuse a change that asks for reviews which students could not do, and save the rules on the first change."""
    if after.reviews_close_at > now or all(getattr(before, name) == getattr(after, name) for name in RULE_FIELDS):
        return
    saved_rules = ReviewRulesAtClose.objects.filter(assignment=before, closed_at=before.reviews_close_at).first()
    limit = saved_rules if saved_rules and not _has_ended_extension(before, saved_rules, now) else before
    if after.reviews_due > (max_count := max(limit.reviews_due, before.reviews_due)):
        message = _("Reviewing has closed, so students could not do the added reviews. The most is %(count)s.")
        raise Refused(message % {"count": max_count}, field="reviews_due")
    for name in RESTRICTIONS:
        if getattr(limit, name) and getattr(before, name) and not getattr(after, name):
            raise Refused(_("Reviewing has closed, so students could not do the reviews that this adds."), field=name)
    if saved_rules is None and before.reviews_close_at <= now:
        dues_note([before])
        values = {name: getattr(before, name) for name in RULE_FIELDS}
        ReviewRulesAtClose.objects.update_or_create(
            assignment=before, defaults=values | {"closed_at": before.reviews_close_at, "changed_at": now}
        )


def _has_ended_extension(assignment: Assignment, saved_rules: ReviewRulesAtClose, now: datetime) -> bool:
    """Whether a student finished reviewing under the changed rules, and so never had to meet the saved ones."""
    extensions = assignment.extensions.filter(reviews_close_at__gt=saved_rules.changed_at)
    if assignment.published_at and assignment.published_at > saved_rules.changed_at:
        return extensions.exists()
    return not assignment.published_at and extensions.filter(reviews_close_at__lte=now).exists()
