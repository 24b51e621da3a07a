from django.db import transaction
from django.db.models import QuerySet

from fairmark.submissions.models import Version
from fairmark.viewer.models import LineComment
from fairmark.viewer.store import renderings_discard, version_folder


def traces_erase(versions: QuerySet[Version]) -> None:
    """Delete what repeats the content of these versions: their renderings, and the comments, which quote them."""
    folders = [version_folder(pk) for pk in versions.values_list("pk", flat=True)]
    LineComment.objects.filter(review__version__in=versions).delete()
    transaction.on_commit(lambda: renderings_discard(folders))
