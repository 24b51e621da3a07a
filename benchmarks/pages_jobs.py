"""Times every kind of job and every sweep, for `pages.py`. Django must be set up before this is imported."""

from contextlib import contextmanager

from django.conf import settings
from django.test import override_settings
from django.utils import timezone
from django.utils.module_loading import import_string

from benchmarks.pages_stopwatch import Kind
from fairmark.checks.planning import plan_renew
from fairmark.grading.precision import precision_request
from fairmark.grading.runs import run_request
from fairmark.insights.reports import report_request
from fairmark.insights.trials import trial_request
from fairmark.jobs.models import Job
from fairmark.jobs.running import job_run
from fairmark.lms.export import evidence
from fairmark.lti import tasks as lti
from fairmark.lti.models import Link
from fairmark.lti.vocabulary import WRITE_SCORES
from fairmark.mail.server import mail_settings
from fairmark.notices import tasks as notices
from fairmark.sheets.writing import csv_lines
from fairmark.workflows.handing_in import work_hand_in
from tests.app.cohort import upload
from tests.app.errands import class_list, essay_pdf
from tests.app.stand_in_lms import Lms
from tests.app.visits import undone
from tests.mailbox import Mailbox


def jobs_time(watch, crowd):
    """On a class whose grades have just been published, with a mail server and an LMS on loopback."""
    now = timezone.now()

    def hand_in():
        before_closing = crowd.project.opens_at
        seat = type(crowd.seat(crowd.instructor))(crowd.project, crowd.others[-1])
        work_hand_in(seat, text="", uploads=[upload("essay.pdf", essay_pdf())], now=before_closing)

    def sync():
        Link.objects.update(sync_asked_at=now)
        lti.sweep()

    causes = {
        "clean": hand_in,
        "mail": notices.sweep,
        "lti roster": sync,
        "lti scores": lti.sweep,
        "grade": lambda: run_request(crowd.essay, now=now),
        "precision": lambda: precision_request(crowd.course, now=now),
        "rank checks": lambda: plan_renew(crowd.essay),
        "report": lambda: report_request(crowd.essay),
        "trial": lambda: trial_request(crowd.seat(crowd.instructor), {"review_percent": 40}, now=now),
    }
    if missed := settings.JOB_HANDLERS.keys() - causes.keys():
        watch.faults.append(
            f"Nothing starts a job of the kind {', '.join(missed)}. Add it to benchmarks/pages_jobs.py."
        )
    with undone(), _mail_server(), _lms(crowd):
        for kind in filter(lambda kind: watch.wants(f"job {kind}"), causes):
            with undone():
                causes[kind]()
                job = Job.objects.filter(kind=kind, state=Job.State.QUEUED).latest("pk")
                watch.note(f"job {kind}", Kind.JOB, watch.time(lambda job=job: job_run(job.pk))[0])
                job.refresh_from_db()
                if job.state != Job.State.DONE:
                    watch.faults.append(f"The {job} did not finish. {job.error}")
        for path in settings.CELERY_BEAT_SCHEDULE:
            name = f"sweep {path.removeprefix('fairmark.').replace('.tasks.', ' ').removesuffix(' sweep')}"
            if watch.wants(name):
                with undone():
                    for news in ("with news", "again"):
                        watch.note(f"{name}, {news}", Kind.JOB, watch.time(import_string(path))[0])


def inputs_write(crowd, folder):
    """The files that the commands read."""
    graded = {"earlier": crowd.earlier, "essay": crowd.essay}
    for name, rows in [("reviews", evidence.review_rows), ("staff", evidence.staff_rows)]:
        (folder / f"{name}.csv").write_text("".join(csv_lines(rows(graded, with_practice=False))), encoding="utf-8")
    (folder / "class.csv").write_bytes(class_list(crowd))


@contextmanager
def _mail_server():
    with Mailbox() as mailbox:
        server = mail_settings(f"smtp://127.0.0.1:{mailbox.port}", sender="grades@uni.example")
        with override_settings(SENDS_MAIL=True, SITE_URL="https://grades.uni.example", **server):
            yield


@contextmanager
def _lms(crowd):
    with Lms() as lms:
        lms.register(client_id="jobs").page_size = 1_000
        for student in crowd.others:
            lms.enrol(student.login, student.name, student.email)
        links = Link.objects.filter(course=crowd.course)
        links.update(
            platform=lms.platform, context_id="course-1", roster_url=f"{lms.url}/members", scopes=[WRITE_SCORES]
        )
        links.get().placements.create(assignment=crowd.essay, column_url=f"{lms.url}/columns/0?type_id=7")
        yield
