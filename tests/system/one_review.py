"""Run by `fairmark manage shell`: makes one open review of a zip and a PDF, and prints how to reach it."""

import json
from datetime import timedelta

from django.utils import timezone

from fairmark.courses.models import Assignment
from fairmark.workflows.handing_in import work_hand_in
from tests.app.cohort import Cohort, upload
from tests.system.pages import PASSWORD
from tests.viewed_files import pdf, zipped

cohort = Cohort(None, 2, opens_at=timezone.now() - timedelta(hours=1))
author, reviewer = cohort.students
project = zipped({"README.md": "It takes $n^2$ steps.", "sort.py": "def sort(items):\n    n = 0\n    return items\n"})
uploads = [upload("project.zip", project), upload("report.pdf", pdf("A lemma"))]
work_hand_in(cohort.seat(author), text="", uploads=uploads, now=timezone.now())
Assignment.objects.update(submissions_close_at=timezone.now())
reviewer.user.set_password(PASSWORD)
reviewer.user.save()
print(json.dumps({"login": reviewer.login, "password": PASSWORD, "review": str(cohort.claim(reviewer).pk)}))
