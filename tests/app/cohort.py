"""A class for tests, and short ways to take it through an assignment. Its people are invented."""

import csv
import io
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse
from django.utils import timezone
from django.utils.html import strip_tags

from fairmark.accounts.models import User
from fairmark.accounts.tokens import token_create
from fairmark.courses.models import Enrolment, Role
from fairmark.courses.policy import ANYONE, seat_or_404
from fairmark.courses.services.course import course_create
from fairmark.grading.draft import draft_of
from fairmark.grading.publishing import publish
from fairmark.grading.runs import run_request
from fairmark.jobs.models import Job
from fairmark.jobs.running import job_run
from fairmark.reviews.allocation import review_claim
from fairmark.reviews.services import review_decline, review_submit
from fairmark.reviews.staff_services import staff_grade_set
from fairmark.submissions.selectors import own_submissions
from fairmark.workflows.assignments import assignment_create
from fairmark.workflows.handing_in import work_hand_in

OPENS = datetime(2027, 3, 1, 9, tzinfo=UTC)


def make_user(name, **fields):
    return User.objects.create(
        name=name, login=f"{name.lower().replace(' ', '.')}{User.objects.count()}@uni.example", **fields
    )


def browser(who):
    client = Client()
    client.force_login(getattr(who, "user", who))
    return client


def api(who):
    return ApiClient(headers={"Authorization": f"Bearer {token_create(user=getattr(who, 'user', who), name='test')}"})


class ApiClient(Client):
    def post(self, path, data=None, **extra):
        return super().post(path, data, **{"content_type": "application/json", **extra})


def upload(name, content=b"An invented essay"):
    return SimpleUploadedFile(name, content)


def words(response):
    """What a person reads on the page."""
    return " ".join(strip_tags(response.text).split())


def csv_rows(response):
    assert response.status_code == 200
    return list(csv.DictReader(io.StringIO(response.text, newline="")))


class Cohort:
    def __init__(self, clock, students, *, time_zone="UTC", **settings):
        self.clock = clock
        teacher = make_user("Ines Teacher", can_create_courses=True)
        self.course = course_create(instructor=teacher, title="Proofs", time_zone=time_zone)
        self.instructor = self.course.enrolments.get()
        self.ta = self.enrol("Tariq Assistant", Role.TA)
        self.students = [self.enrol(f"Pupil Surname{number:03}x") for number in range(students)]
        self.new_assignment(**settings)

    def enrol(self, name, role=Role.STUDENT, **details):
        user = make_user(name)
        return Enrolment.objects.create(
            course=self.course, user=user, role=role, name=name, login=user.login, email=user.login, **details
        )

    def new_assignment(self, **settings):
        now = timezone.now()
        defaults = {
            "title": "Induction",
            "instructions": "Prove the **hidden lemma**.",
            "opens_at": now,
            "submissions_close_at": now + timedelta(days=1),
            "reviews_close_at": now + timedelta(days=3),
            "method": "mean",
            "review_grade_method": "crowdgrader",
        }
        self.assignment = assignment_create(self.instructor, **defaults | settings)

    def url(self, route, *arguments):
        return reverse(route, args=[self.assignment.pk, *arguments])

    def seat(self, member):
        return seat_or_404(member.user, self.assignment.pk, ANYONE)

    def submit(self, student, text="A proof.", *uploads):
        version = work_hand_in(self.seat(student), text=text, uploads=uploads, now=timezone.now())
        for job in Job.objects.filter(kind="clean", state=Job.State.QUEUED) if uploads else ():
            job_run(job.pk)
        return version

    def submission_of(self, student):
        return own_submissions(self.seat(student)).get()

    def start_reviewing(self, authors=None):
        for number, student in enumerate(self.students if authors is None else authors):
            self.submit(student, f"Proof number {number}.")
        self.clock.move_to(self.assignment.submissions_close_at)
        return self

    def close(self):
        self.clock.move_to(self.assignment.reviews_close_at)
        return self

    def claim(self, student):
        return review_claim(self.seat(student), now=timezone.now())

    def hand_in(self, review, grade, comment="Clear enough."):
        points = {review.number: [Decimal(str(grade))]}
        return review_submit(
            self.seat(review.reviewer), review.number, comment=comment, points=points, places={}, now=timezone.now()
        )

    def review(self, student, grade=7, comment="Clear enough."):
        return self.hand_in(self.claim(student), grade, comment)

    def decline(self, student, reason="It will not open."):
        return review_decline(self.seat(student), self.claim(student).number, reason=reason, now=timezone.now())

    def review_all(self, grade=lambda reviewer, author: 7, reviewers=None):
        """`grade` takes positions in the list of students."""
        for student in self.students if reviewers is None else reviewers:
            while review := self.claim(student):
                self.hand_in(review, grade(self.students.index(student), self.students.index(review.version.sent_by)))
        return self

    def staff_grade(self, student, grade, comment=""):
        work = self.submission_of(student)
        staff_grade_set(self.seat(self.ta), work, grade=Decimal(str(grade)), comment=comment, now=timezone.now())

    def run(self, method=None):
        run = run_request(self.assignment, method=method, now=timezone.now())
        job_run(run.job_id)
        run.refresh_from_db()
        return run

    def grades(self, route="draft-csv"):
        """The downloaded rows, in the order of the students."""
        rows = {row["login"]: row for row in csv_rows(browser(self.instructor).get(self.url(route)))}
        return [rows[student.login] for student in self.students]

    def column(self, name, route="draft-csv"):
        return [row[name] for row in self.grades(route)]

    def publish(self):
        seat = self.seat(self.instructor)
        publication = publish(seat, previewed_key=draft_of(seat.assignment).key, now=timezone.now())
        self.assignment.refresh_from_db()
        return publication

    def press(self, route, *arguments, by=None, **data):
        """Send a form, and return the page that it leads to."""
        return browser(by or self.instructor).post(self.url(route, *arguments), data, follow=True)

    def page(self, member, route="assignment", *arguments):
        return words(browser(member).get(self.url(route, *arguments)))
