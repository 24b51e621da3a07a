"""What a host keeps for itself in its data directory. Any of it can be made again, so no other host needs it."""

import shutil
from datetime import datetime

from django.conf import settings
from django.db.models import Max

from fairmark.courses.models import Enrolment
from fairmark.viewer.store import renderings_expire

_RENDERINGS, _MODELS = "renderings", "models"


def caches_tidy(*, now: datetime) -> None:
    """Also carries an erasure to the hosts on which it was not asked for."""
    renderings_expire(now=now)
    for course, erased_at in Enrolment.objects.exclude(erased_at=None).values_list("course").annotate(Max("erased_at")):
        for model in (settings.DATA_DIR / _MODELS / str(course)).glob("*"):
            if model.stat().st_mtime < erased_at.timestamp():
                shutil.rmtree(model)


def caches_clear() -> None:
    for folder in (_RENDERINGS, _MODELS):
        shutil.rmtree(settings.DATA_DIR / folder, ignore_errors=True)
