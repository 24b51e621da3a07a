"""Mail for the app's tests: the real sweep and job, sending to a real server."""

import re

import pytest
from django.utils import timezone

from fairmark.courses.models import Enrolment, Role
from fairmark.courses.services.course import new_code
from fairmark.jobs.running import job_run
from fairmark.jobs.services import due_jobs
from fairmark.mail.server import mail_settings
from fairmark.notices.tasks import sweep
from tests.mailbox import Mailbox

SITE = "https://grades.uni.example"


def use_server(settings, url):
    settings.SENDS_MAIL, settings.SITE_URL = True, SITE
    for name, value in mail_settings(url, sender="Fairmark <grades@uni.example>").items():
        setattr(settings, name, value)


@pytest.fixture(name="mailbox")
def mailbox_fixture(settings):
    with Mailbox() as mailbox:
        use_server(settings, f"smtp://127.0.0.1:{mailbox.port}")
        yield mailbox


def work():
    while job := due_jobs(timezone.now()).filter(kind="mail").first():
        job_run(job.pk)


def delivered(mailbox):
    sweep()
    work()
    return mailbox.take()


def addresses(mails):
    return sorted(mail.to for mail in mails)


def logins(people):
    return sorted(person.login for person in people)


def path_in(mail, start):
    return re.search(rf"{re.escape(SITE)}(/{start}/\S*)", mail.text)[1]


def list_people(cohort, *emails):
    return Enrolment.objects.bulk_create(
        Enrolment(
            course=cohort.course, role=Role.STUDENT, login=new_code().lower(), email=email, invite_code=new_code()
        )
        for email in emails
    )
