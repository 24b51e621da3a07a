"""Who reads which comments, and under what name."""

from django.utils.translation import gettext as _

from fairmark.grading.feedback import received_reviews
from fairmark.grading.models import Grade
from fairmark.reviews.models import Review
from fairmark.submissions.models import Version
from fairmark.viewer.models import LineComment


def comments_for_staff(version: Version) -> list[LineComment]:
    of_version = LineComment.objects.filter(review__submission=version.submission_id, review__version=version)
    comments = list(of_version.select_related("review__reviewer"))
    for comment in comments:
        comment.by = _named_for_staff(comment.review)
    return comments


def comments_for_author(grade: Grade) -> list[LineComment]:
    """Those of a published grade's reviews, less the hidden, labelled as the reviews are."""
    written = LineComment.objects.filter(review__submission=grade.result.submission_id).order_by("pk")
    if not written:
        return []
    received = received_reviews(grade)
    labels = {review.pk: label for label, review in enumerate(received, 1) if not review.is_hidden}
    comments = [comment for comment in written if comment.review_id in labels]
    for comment in comments:
        comment.review = received[labels[comment.review_id] - 1]
        comment.by = _("Reviewer %(number)s") % {"number": labels[comment.review_id]}
    # Not in the order of writing, which would tell who worked when.
    return sorted(comments, key=lambda one: (one.position, one.member, one.last, labels[one.review_id]))


def _named_for_staff(review: Review) -> str:
    """With the reason why the authors will not read it, if so."""
    if review.state == Review.State.SUBMITTED and not review.is_hidden:
        return str(review.reviewer)
    reasons: dict[str, str] = {
        Review.State.OPEN: _("%(name)s (not handed in)"),
        Review.State.SUBMITTED: _("%(name)s (hidden)"),
        Review.State.DECLINED: _("%(name)s (declined)"),
        Review.State.WITHDRAWN: _("%(name)s (withdrawn)"),
    }
    return reasons[review.state] % {"name": review.reviewer}
