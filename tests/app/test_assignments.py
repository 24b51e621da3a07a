import re
from datetime import UTC, datetime, timedelta

import pytest
from django.urls import reverse
from django.utils import timezone
from lxml import html

from fairmark.common.times import last_minute
from fairmark.courses.models import Assignment, AuditEntry
from fairmark.courses.schedule import Phase
from fairmark.grading.consensus.methods import DEFAULT_METHOD
from fairmark.workflows.presets import PRESETS
from tests.app.cohort import browser, words
from tests.app.scoring import save_rubric


def form_on(page):
    """What a browser would send if nothing were touched."""
    form = page.context["form"]
    data = {name: form[name].value() for name in form.fields if form[name].value() is not False}
    data = {name: "" if value is None else value for name, value in data.items()}
    data |= {name: value.strftime("%Y-%m-%dT%H:%M") for name, value in data.items() if isinstance(value, datetime)}
    return data | dict(re.findall(r'name="(stamp)" value="(\w+)"', page.text))


def create(cohort, **fields):
    client, url = browser(cohort.instructor), reverse("assignment-create", args=[cohort.course.pk])
    return client.post(url, form_on(client.get(url)) | {"title": "Limits"} | fields, follow=True)


def edit(cohort, **fields):
    return cohort.press(
        "assignment-edit", **form_on(browser(cohort.instructor).get(cohort.url("assignment-edit"))) | fields
    )


def test_a_title_is_enough_and_sending_it_twice_makes_one(make_cohort):
    cohort = make_cohort(0)
    create(cohort)
    create(cohort)
    made = Assignment.objects.get(title="Limits")
    assert (made.top, made.reviews_due, made.review_percent, made.method) == (10, 5, 25, DEFAULT_METHOD)
    assert [criterion.top for criterion in made.rubric.criteria.all()] == [10]


@pytest.mark.parametrize(
    ("preset", "top", "reviews_due", "first"),
    [("essay", 100, 3, "Argument"), ("code", 100, 4, "Correctness"), ("proof", 10, 5, "Logic")],
)
def test_preset_gives_settings_and_a_rubric_that_the_editor_takes(make_cohort, preset, top, reviews_due, first):
    cohort = make_cohort(0)
    create(cohort, preset=preset)
    made = cohort.assignment = Assignment.objects.get(title="Limits")
    criteria = list(made.rubric.criteria.values())
    assert (made.top, made.reviews_due, criteria[0]["title"]) == (top, reviews_due, first)
    assert made.rubric.min_feedback == PRESETS[preset].min_feedback > 0
    assert sum(one["weight"] for one in criteria) == 100

    assert "has been saved" in words(save_rubric(cohort, {"title": "Mine"}))
    assert list(made.rubric.criteria.values()) == [criteria[0] | {"title": "Mine"}, *criteria[1:]]


def test_what_is_typed_outranks_the_preset_even_if_it_is_the_plain_default(make_cohort):
    create(make_cohort(0), preset="essay", top="10", reviews_due="5")
    assert Assignment.objects.filter(title="Limits").values_list("top", "reviews_due").get() == (10, 5)


def folds(page, xpath="summary/text()[1]", only=""):
    found = html.fromstring(page.text).xpath(f"//details[contains(@class, 'fold')]{only}/{xpath}")
    return [" ".join(text.split()) for text in found]


def test_form_shows_little_but_has_every_setting(make_cohort):
    cohort = make_cohort(0)
    page = browser(cohort.instructor).get(reverse("assignment-create", args=[cohort.course.pk]))
    named = html.fromstring(page.text).xpath("//main//*[@name][not(@type='hidden')]")
    in_sight = {one.name for one in named if not one.xpath("ancestor::details[not(@open)]")}
    assert in_sight == {"title", "preset", "instructions", "opens_at", "submissions_close_at", "reviews_close_at"}
    assert {one.name for one in named} == set(page.context["form"].fields)


@pytest.mark.parametrize(
    ("fields", "opened"),
    [
        ({"title": ""}, []),
        ({"check_percent": "101"}, ["Spot checks and appeals"]),
        ({"late_until": "2027-03-02T10:00"}, ["Late work"]),  # which the service refuses, and not the form
        ({"title": "", "team_size": "3"}, ["Teams and reviewers"]),
    ],
)
def test_fold_opens_for_an_error_or_an_unsaved_change(make_cohort, fields, opened):
    assert folds(create(make_cohort(0), **fields), only="[@open]") == opened


def test_settings_show_at_a_glance_and_their_history_is_in_the_courses_time(make_cohort):
    cohort = make_cohort(0, time_zone="Europe/Paris")
    with timezone.override("Europe/Paris"):
        edit(cohort, late_until="2027-03-03T23:59", team_size=3, appeal_days=0, has_self_assessment=True)
    assert folds(browser(cohort.instructor).get(cohort.url("assignment-edit")), "summary/small/text()") == [
        "Out of 10, with 5 reviews each · Reviewing counts for 25% · Mean",
        "Taken until Wed 3 Mar 2027, 23:59 CET, less 10% a day",
        "Teams of up to 3 · Students assess their own work",
        "Staff grade 15% of the work · No appeals",
    ]
    assert AuditEntry.objects.latest("pk").action == (
        "Changed the settings (late work until: Wed 3 Mar 2027, 23:59 CET; largest team: 3; self-assessment: yes; "
        "days to appeal: 0)."
    )


def test_published_overview_counts_the_grades_and_what_waits_for_staff(make_cohort):
    cohort = make_cohort(3).start_reviewing()
    cohort.review(cohort.students[0])
    cohort.close().run()
    cohort.publish()
    page = cohort.page(cohort.instructor).replace(" ", "")
    assert "Haveagrade1of3" in page
    assert "Waitingforstaff2" in page


def test_r17_deadline_follows_daylight_saving_and_names_its_zone(make_cohort):
    cohort = make_cohort(1, time_zone="America/New_York")
    page = create(cohort, submissions_close_at="2027-03-14T23:59", reviews_close_at="2027-03-20T23:59")
    cohort.assignment = Assignment.objects.get(title="Limits")

    assert last_minute(cohort.assignment.submissions_close_at) == datetime(2027, 3, 15, 3, 59, tzinfo=UTC)
    assert "Sun 14 Mar 2027, 23:59 EDT" in words(page)
    seat, last_second = cohort.seat(cohort.students[0]), datetime(2027, 3, 15, 3, 59, 59, tzinfo=UTC)
    assert seat.phase(last_second) is Phase.SUBMITTING
    assert seat.phase(last_second + timedelta(seconds=1)) is Phase.REVIEWING


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"submissions_close_at": "2027-03-14T02:30"}, "does not exist or comes twice"),  # R17
        ({"reviews_close_at": "2027-11-07T01:30"}, "does not exist or comes twice"),
        ({"reviews_close_at": "2027-03-02T10:00"}, "Reviews must be due after"),
        ({"opens_at": "2027-04-02T10:00"}, "Submissions must close after"),
        ({"reviews_close_at": "9999-12-31T23:59"}, "Check the year"),
        ({"top": "0"}, "greater than or equal to 1"),
        ({"top": "NaN"}, "Enter a number"),
        ({"top": "sNaN"}, "Enter a number"),
        ({"top": "1,000"}, "could mark thousands or decimals"),
        ({"review_percent": "101"}, "less than or equal to 100"),
    ],
)
def test_bad_settings_are_refused_and_the_text_is_kept(make_cohort, fields, cause):
    page = create(make_cohort(0, time_zone="America/New_York"), instructions="Long instructions", **fields)
    assert cause in words(page)
    assert "Long instructions</textarea>" in page.text
    assert not Assignment.objects.filter(title="Limits").exists()


def test_phases_can_be_moved_on_by_hand_one_at_a_time(make_cohort):
    cohort = make_cohort(1, opens_at=timezone.now() + timedelta(hours=1))
    assert "hidden lemma" not in cohort.page(cohort.students[0]) + words(cohort.press("submit", by=cohort.students[0]))
    for ended, begun in [("upcoming", "submitting"), ("submitting", "reviewing"), ("reviewing", "grading")]:
        cohort.clock.shift(17)
        cohort.press("move-on", phase=ended)
        assert "moved on already" in words(cohort.press("move-on", phase=ended))
        assert cohort.seat(cohort.students[0]).phase(timezone.now()) == begun
    assert cohort.assignment.runs.count() == 1


def test_settings_page_left_open_does_not_undo_a_move(make_cohort):
    cohort = make_cohort(1)
    stale = form_on(browser(cohort.instructor).get(cohort.url("assignment-edit")))
    cohort.clock.shift(77)
    cohort.press("move-on", phase="submitting")

    asked = cohort.press("assignment-edit", **stale | {"title": "Renamed"})
    assert "Submissions due: 2027-03-01 09:01" in words(asked)
    assert 'value="Renamed"' in asked.text
    edit(cohort, reviews_due=2)

    seat = cohort.seat(cohort.students[0])
    assert (seat.assignment.title, seat.assignment.reviews_due) == ("Induction", 2)
    assert seat.assignment.submissions_close_at == timezone.now()


def test_setting_is_put_back_from_an_older_page_after_one_question(make_cohort):
    cohort = make_cohort(0)
    older = form_on(browser(cohort.instructor).get(cohort.url("assignment-edit")))
    edit(cohort, review_percent=50)
    asked = cohort.press("assignment-edit", **older)
    assert "Weight of reviewing (%): 50" in words(asked)
    cohort.press("assignment-edit", **form_on(asked))
    assert Assignment.objects.get().review_percent == 25


def test_mistyped_date_does_not_close_submissions(make_cohort):
    cohort = make_cohort(0)
    cohort.clock.shift(timedelta(hours=5))
    assert "That is in the past" in words(edit(cohort, submissions_close_at="2027-03-01T11:59"))


def test_nothing_that_students_have_seen_can_be_undone(make_cohort):
    cohort = make_cohort(2)
    edit(cohort, top="20")
    assert cohort.start_reviewing().review(cohort.students[0], 18).grade == 18

    assert "Submissions cannot reopen" in words(edit(cohort, submissions_close_at="2027-03-03T12:00"))
    assert "scale cannot change" in words(edit(cohort, top="100"))
    cohort.close().run()
    assert "could not do the added reviews" in words(edit(cohort, reviews_due=6))
    cohort.publish()
    assert "Reviewing cannot reopen" in words(edit(cohort, reviews_close_at="2027-04-01T12:00"))


def test_instructions_are_markdown_but_never_script(make_cohort):
    text = "**bold** <script>alert(1)</script> [x](javascript:alert(1)) ![y](https://elsewhere.example/y.png)"
    cohort = make_cohort(1, instructions=text)
    page = browser(cohort.students[0]).get(cohort.url("assignment"))
    assert "<strong>bold</strong> &lt;script&gt;" in page.text
    assert 'href="javascript' not in page.text
    assert 'src="https://elsewhere' not in page.text
    assert "default-src 'self'" in page["Content-Security-Policy"]


def test_home_page_says_what_to_do_next_and_by_when(make_cohort):
    cohort = make_cohort(2)
    student = cohort.students[0]

    def home():
        return words(browser(student).get("/"))

    assert "Hand in “Induction” By Tue 2 Mar 2027, 08:59 UTC" in home()
    cohort.submit(student)
    assert "Nothing is waiting for you" in home()
    cohort.start_reviewing()
    assert "Review for “Induction” By Thu 4 Mar 2027, 08:59 UTC" in home()
    cohort.review(student)
    assert "Nothing is waiting for you" in home()


def test_ending_a_phase_early_says_how_many_are_ready(make_cohort):
    cohort = make_cohort(3, reviews_due=1)
    staff = browser(cohort.instructor)
    cohort.submit(cohort.students[0])
    assert "with 1 of 3 handed in?" in staff.get(cohort.url("assignment")).text
    cohort.start_reviewing(cohort.students[1:]).review(cohort.students[0])
    page = staff.get(cohort.url("assignment")).text
    assert "with 1 of 3 finished?" in page
    assert "nothing to review" not in page


def test_overview_offers_to_reopen_submissions_that_closed_with_no_work(make_cohort):
    cohort = make_cohort(2)
    cohort.press("move-on", phase="submitting")
    assert "nothing to review. A later deadline reopens submissions." in cohort.page(cohort.instructor)
