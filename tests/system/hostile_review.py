"""Run by `fairmark manage shell`: makes a review of files that try to run script, and prints how to reach it."""

import json
from datetime import timedelta

from django.utils import timezone

from fairmark.accounts.models import User
from fairmark.courses.models import Assignment
from tests.app.cohort import Cohort, upload
from tests.system.pages import PASSWORD
from tests.viewed_files import zipped

RUN = "localStorage.ran=1"
PAGE = f"<p>Bait</p><script>{RUN}</script><img src=x onerror={RUN}><a href='javascript:{RUN}'>Bait</a>"
PICTURE = f'<svg xmlns="http://www.w3.org/2000/svg" onload="{RUN}"><script>{RUN}</script><text y="20">Bait</text></svg>'
PROSE = f"{PAGE}\n\n[Bait](javascript:{RUN}) $\\href{{javascript:{RUN}}}{{x}}$ $\\text{{{PAGE}}}$"
OUTPUT = {"output_type": "display_data", "metadata": {}}
SHOWN = {"text/html": PAGE, "image/svg+xml": PICTURE, "application/javascript": RUN, "text/markdown": PROSE}
CELLS = [
    {"cell_type": "markdown", "source": PROSE},
    {"cell_type": "code", "source": "1", "outputs": [OUTPUT | {"data": {kind: text}} for kind, text in SHOWN.items()]},
]
FILES = {
    "a.html": PAGE,
    "b.svg": PICTURE,
    "c.md": PROSE,
    "d.ipynb": json.dumps({"nbformat": 4, "metadata": {}, "cells": CELLS}),
    "e.js": RUN,
    "f.png": PICTURE,
}

cohort = Cohort(None, 2, opens_at=timezone.now() - timedelta(hours=1))
author, reviewer = cohort.students
uploads = [upload(name, text.encode()) for name, text in FILES.items()]
uploads.append(upload("g.zip", zipped({f"<img src=x onerror={RUN}>.svg": PICTURE})))
version = cohort.submit(author, PROSE, *uploads)
Assignment.objects.update(submissions_close_at=timezone.now())
reviewer.user.set_password(PASSWORD)
reviewer.user.save()
User.objects.update(password=reviewer.user.password)
facts = {
    "reviewer": {"login": reviewer.login, "password": PASSWORD},
    "staff": {"login": cohort.ta.login, "password": PASSWORD},
    "review": f"/reviews/{cohort.claim(reviewer).pk}",
    "version": cohort.url("version-work", version.pk),
    "submission": cohort.url("submission", version.submission_id),
    "files": len(uploads),
}
print(json.dumps(facts))
