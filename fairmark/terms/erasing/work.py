"""Emptying the work that a student alone handed in. Its grades stay: its reviewers' credit rests on them."""

from datetime import datetime

from django.core.files.storage import default_storage
from django.utils.translation import gettext as _

from fairmark.grading.models import Result
from fairmark.reviews.models import Review, StaffGrade
from fairmark.reviews.withdrawing import reviews_withdraw
from fairmark.submissions.models import Copy, File
from fairmark.submissions.uploads import delete_uploads
from fairmark.terms.erasing.blotting import MARK
from fairmark.terms.erasing.extent import Extent
from fairmark.viewer.erasing import traces_erase


def work_erase(extent: Extent, *, now: datetime) -> None:
    its_reviews = Review.objects.filter(submission__in=extent.own_work)
    reviews_withdraw(its_reviews.filter(state=Review.State.OPEN, assignment__reviews_close_at__gt=now))
    its_reviews.exclude(report="").update(report=MARK)
    StaffGrade.objects.filter(submission__in=extent.own_work).update(comment="")
    Result.objects.filter(submission__in=extent.own_work).update(staff_comment="")
    traces_erase(extent.versions)
    # Reviewers read this text. Naming the erasure would identify the author to anyone who knows who asked for one.
    extent.versions.update(text=_("This work is no longer available."), digest="")
    extent.pending_submissions.delete()
    delete_uploads(extent.draft_uploads)
    _files_erase(extent)


def _files_erase(extent: Extent) -> None:
    """The stored files go before the commit: if that fails, erasing can be tried again, and none is left behind."""
    rows = list(extent.files.values_list("copy", "content", "copy__content"))
    extent.files.delete()
    Copy.objects.filter(pk__in=[copy for copy, *_names in rows], files=None).delete()
    stored = {name for _copy, *names in rows for name in names if name}
    for model in (File, Copy):  # a stored file can serve others' work too, as in the demo course
        stored -= set(model.objects.filter(content__in=stored).values_list("content", flat=True))
    for name in stored:
        default_storage.delete(name)
