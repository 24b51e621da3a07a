import re
from datetime import timedelta

import pytest
from django.utils import timezone
from lxml import html

from fairmark.courses.models import Rubric
from fairmark.courses.schedule import Phase
from tests.app.cohort import browser, words
from tests.app.statements import statements_sent


def addresses(cohort):
    phases = [cohort.url("preview-assignment", phase) for phase in Phase]
    return [*phases, cohort.url("preview-submit"), cohort.url("preview-review")]


def below_the_banner(response):
    main = html.fromstring(response.text).find(".//main")
    for banner in main.xpath("//*[@data-preview]"):
        banner.drop_tree()
    return " ".join(main.text_content().split())


@pytest.fixture
def cohort(make_cohort):
    cohort = make_cohort(4, preset="proof", opens_at=timezone.now() + timedelta(hours=1), reviews_due=2)
    Rubric.objects.update(model_answer="The model's own words.", staff_notes="A note for graders.")
    return cohort


def test_preview_reads_as_a_real_students_page_does(cohort):
    staff, student = browser(cohort.instructor), browser(cohort.students[0])

    def previewed(route, *arguments):
        return below_the_banner(staff.get(cohort.url(route, *arguments)))

    upcoming, submitting = (previewed("preview-assignment", phase) for phase in ("upcoming", "submitting"))
    form = previewed("preview-submit")
    assert upcoming == below_the_banner(student.get(cohort.url("assignment")))
    cohort.clock.move_to(cohort.assignment.opens_at)
    assert submitting == below_the_banner(student.get(cohort.url("assignment")))
    assert form.startswith(below_the_banner(student.get(cohort.url("submit"))).partition(" Cancel")[0])


@pytest.mark.parametrize(
    ("phase", "shown"),
    [
        ("upcoming", "The instructions appear when the assignment opens"),
        ("submitting", "Hand in your work"),
        ("reviewing", "Start a review"),
        ("grading", "Your reviews 2 of 2"),
        ("grading", "Submission 2 You gave 8 · place 2"),
        ("published", "Your grade 8.75 out of 10"),  # 75% of reviews of 10 and 8, and 25% of 8
    ],
)
def test_each_phase_shows_what_a_student_may_see_in_it(cohort, phase, shown):
    page = cohort.page(cohort.instructor, "preview-assignment", phase)
    assert shown in page
    assert "Leave the preview" in page
    assert ("hidden lemma" in page) == (phase != "upcoming")
    assert ("own words" in page) == (phase not in ("upcoming", "submitting"))
    assert "note for graders" not in page


def test_late_window_that_is_open_now_does_not_hide_the_model_answer(make_cohort):
    cohort = make_cohort(0, late_until=timezone.now() + timedelta(days=2)).start_reviewing()
    Rubric.objects.update(model_answer="The model's own words.")
    assert "own words" in cohort.page(cohort.ta, "preview-assignment", "reviewing")


def test_review_form_has_the_rubric_and_a_ranking_but_saves_no_draft(cohort):
    page = browser(cohort.ta).get(cohort.url("preview-review"))
    for shown in ("Every step follows", "Write at least 100 characters", "Your ranking", "Hand in review"):
        assert shown in words(page)
    assert "data-draft" not in page.text


@pytest.mark.parametrize("settings", [{}, {"team_size": 3, "students_form_teams": True, "has_self_assessment": True}])
def test_preview_writes_nothing_and_shows_nothing_of_the_class(make_cohort, settings):
    cohort = make_cohort(4, **settings).start_reviewing().review_all().close()
    cohort.run()
    cohort.publish()
    staff = browser(cohort.instructor)
    for address in addresses(cohort):
        with statements_sent() as statements:
            page = staff.get(address)
        assert page.status_code == 200
        assert all(statement.startswith("SELECT") for statement in statements)
        assert not re.search("Surname|Proof number|Clear enough", page.text)


def test_no_form_in_a_preview_does_anything_even_without_its_script(make_cohort):
    cohort = make_cohort(4).start_reviewing()
    staff, refusals = browser(cohort.instructor), []
    for address in addresses(cohort):
        for form in html.fromstring(staff.get(address).text).xpath("//main//form"):
            refusals.append(staff.post(form.action or address, {"text": "A proof.", "grade_2": 5}).status_code)
    assert len(refusals) >= 4
    assert set(refusals) <= {403, 404, 405}


def test_there_is_no_other_phase(cohort):
    assert browser(cohort.instructor).get(cohort.url("preview-assignment", "finished")).status_code == 404
