from collections import Counter

import pytest
from django.db import connection
from django.db.models import Avg, F
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from fairmark.accounts.models import User
from fairmark.courses.models import Assignment, Enrolment
from fairmark.courses.policy import Seat
from fairmark.courses.rubrics import all_words, allowed_points
from fairmark.courses.schedule import Phase, phase_at
from fairmark.portal.demo.build import demo_create
from fairmark.reviews.marks import with_marks
from fairmark.reviews.models import Review, StaffGrade
from fairmark.reviews.selectors import coverage
from fairmark.viewer.models import LineComment
from fairmark.viewer.parts import typed_parts
from fairmark.viewer.services import spot_in
from fairmark.viewer.store import version_folder
from tests.app.cohort import ApiClient, browser

pytestmark = pytest.mark.django_db


def test_demo_has_an_assignment_in_each_phase_as_documented():
    demo = demo_create(students=40, seed=3)
    by_phase = {phase_at(one.schedule, timezone.now()): one for one in Assignment.objects.all()}
    assert set(by_phase) == set(Phase)
    assert demo.assignments == {phase: str(one.pk) for phase, one in by_phase.items() if phase != "upcoming"}
    reviewing, grading = by_phase["reviewing"], by_phase["grading"]
    assert (coverage(Seat(reviewing, Enrolment())), reviewing.reviews_due, reviewing.top) == ({0: 40}, 5, 10)
    assert not StaffGrade.objects.filter(submission__assignment=reviewing).exists()
    assert coverage(Seat(grading, Enrolment())) == {5: 40}
    assert set(Counter(grading.reviews.values_list("reviewer")).values()) == {5}
    assert not Review.objects.filter(reviewer=F("version__sent_by")).exists()

    gaps = Review.objects.values("reviewer").annotate(gap=Avg(F("grade") - F("submission__staff_grade__grade")))
    known = [row["gap"] for row in gaps if row["gap"] is not None]
    assert min(known) < -1 < 1 < max(known)  # harsh and generous
    for person in (demo.instructor, demo.students[7]):
        assert Client().login(username=person.login, password=person.password)


def test_demo_shows_off_a_term_with_rows_that_the_product_itself_would_write():
    demo = demo_create(students=12, seed=2)
    by_phase = {phase_at(one.schedule, timezone.now()): one for one in Assignment.objects.all()}
    assert (by_phase["reviewing"].rubric.is_one_grade, by_phase["reviewing"].late_until) == (True, None)
    assert by_phase["submitting"].late_until > by_phase["submitting"].submissions_close_at
    assert list(Counter(by_phase["upcoming"].team_members.values_list("team")).values()) == [3, 3, 3]
    published = by_phase["published"]
    for review in with_marks(published.reviews.all(), published.rubric):
        assert review.grade == sum(allowed_points(mark.criterion, mark.points) for mark in review.marks)
        assert review.comment == all_words([mark.comment for mark in review.marks], review.overall_comment)
    for comment in LineComment.objects.filter(review__assignment=published):
        [part] = typed_parts(version_folder(comment.review.version_id), comment.review.version.text)
        spot = spot_in(part, 0, 1, 1, as_source=False)
        assert (comment.where, comment.quote[:40]) == (f"{spot.path}, {spot.place}", spot.quote[:40])
    page = browser(User.objects.get(login=demo.students[-1].login)).get(reverse("assignment", args=[published.pk]))
    for shown in ("By criterion", "Comments in your work", "Model answer", "<math"):
        assert shown in page.text


def test_seed_fixes_the_work_but_not_the_secrets():
    one, other = demo_create(students=6, seed=5), demo_create(students=6, seed=5)
    first, second = (
        list(
            Review.objects.filter(assignment=demo.assignments["grading"])
            .order_by("reviewer", "number")
            .values_list("grade", "comment")
        )
        for demo in (one, other)
    )
    assert first == second
    assert (
        len(
            {
                secret
                for demo in (one, other)
                for person in (demo.instructor, demo.students[0])
                for secret in (person.password, person.token)
            }
        )
        == 8
    )


def query_counts(students):
    demo, counts = demo_create(students=students, seed=1), {}
    student, instructor = (browser(User.objects.get(login=one.login)) for one in (demo.students[-1], demo.instructor))
    script = ApiClient(headers={"Authorization": f"Bearer {demo.students[-1].token}"})

    def count(label, send, *arguments):
        with CaptureQueriesContext(connection) as queries:
            response = send(*arguments)
        assert response.status_code == 200, label
        counts[label] = len(queries)
        return response

    claimed = count("next review", script.post, reverse("api-next-review", args=[demo.assignments["reviewing"]])).json()
    count("review", student.get, reverse("review", args=[claimed["id"]]))
    count("save", script.post, reverse("api-review-submit", args=[claimed["id"]]), {"grade": 5, "comment": "Fine"})
    for client, role in [(student, "student"), (instructor, "instructor")]:
        count(f"{role} home", client.get, "/")
        for phase, pk in demo.assignments.items():
            count(f"{role} {phase}", client.get, reverse("assignment", args=[pk]))
    count("people", instructor.get, reverse("people", args=[demo.course]))
    for route in (
        "students",
        "submissions",
        "declines",
        "grades",
        "publish",
        "draft-csv",
        "published-csv",
        "reviews-csv",
        "api-reviews",
    ):
        count(route, instructor.get, reverse(route, args=[demo.assignments["published"]]))
    return counts


@pytest.mark.slow
def test_no_page_makes_more_queries_for_a_larger_class():
    assert query_counts(20) == query_counts(120)
