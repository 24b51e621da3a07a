"""Pairs who never review each other, and moves and bars that race with reviewers."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.db import connection, transaction
from django.urls import reverse
from lxml import html

from fairmark.reviews.models import Review
from fairmark.teams.bars import IN_PLAY, Bar, bar_add
from fairmark.teams.moving import students_move
from fairmark.teams.planning import Group, plan_of
from tests.app.cohort import browser, words
from tests.app.teaming import move, pair_up, preview_move


def bar(cohort, one, other):
    data = {"one": one.pk, "other": other.pk}
    return words(browser(cohort.instructor).post(reverse("bars", args=[cohort.course.pk]), data, follow=True))


def reviewed_by(cohort, student):
    reviews = student.reviews.filter(IN_PLAY, assignment=cohort.assignment)
    return sorted(cohort.students.index(review.version.sent_by) for review in reviews)


def test_a_bar_holds_both_ways_covers_teams_and_can_be_lifted(make_cohort):
    cohort = pair_up(make_cohort(6, team_size=2))
    bar(cohort, cohort.students[1], cohort.students[3])
    cohort.start_reviewing(cohort.students[::2]).review_all()
    assert [reviewed_by(cohort, student) for student in cohort.students[:4]] == [[2, 4], [4], [0, 4], [4]]

    browser(cohort.instructor).post(reverse("bar-remove", args=[cohort.course.pk, Bar.objects.first().pk]))
    cohort.review_all()
    assert [reviewed_by(cohort, cohort.students[index]) for index in (1, 3)] == [[2, 4], [0, 4]]


def test_a_bar_withdraws_reviews_between_the_pair_but_none_that_is_published(make_cohort):
    cohort = make_cohort(3).start_reviewing().review_all().close()
    cohort.run()
    cohort.publish()
    published = cohort.assignment
    cohort.new_assignment()
    cohort.start_reviewing().review_all()

    assert "Reviews withdrawn between them: 2" in bar(cohort, *cohort.students[:2])

    assert [reviewed_by(cohort, student) for student in cohort.students] == [[2], [2], [0, 1]]
    assert published.reviews.filter(IN_PLAY).count() == 6
    assert "withdrawn" not in bar(cohort, *cohort.students[:2]).partition("Bar a pair")[0]
    assert "barred" not in cohort.page(cohort.students[0]).lower()


def test_moving_a_student_withdraws_reviews_of_their_new_team_by_those_barred_from_them(make_cohort):
    cohort = make_cohort(4, team_size=2)
    mover, foe, host, _ = cohort.students
    bar(cohort, mover, foe)
    cohort.start_reviewing(cohort.students[1:]).review_all(reviewers=[foe])
    assert "1 team will hold a barred pair" in words(preview_move(cohort, [mover], foe))
    move(cohort, [mover], host)
    assert reviewed_by(cohort, foe) == [3]


def test_in_a_large_class_the_two_are_searched_for_and_pairs_are_found_by_either(make_cohort, monkeypatch):
    monkeypatch.setattr("fairmark.teams.views.bars.MOST_CHOICES", 2)
    cohort = make_cohort(3)
    zoe = cohort.enrol("Zoë Invented")

    def page(**query):
        return browser(cohort.instructor).get(reverse("bars", args=[cohort.course.pk]), query)

    assert "<select" not in page().text
    found = page(one="zoe", other="pupil")
    assert html.fromstring(found.text).get_element_by_id("one").value == str(zoe.pk)
    assert "Too many match" in words(found)
    bar(cohort, zoe, cohort.students[1])
    bar(cohort, cohort.students[0], cohort.students[2])
    assert [one.to_enrolment for one in page(q="ZOE pupil").context["page"]] == [zoe]
    assert [one.from_enrolment for one in page(sort="-name").context["page"]] == cohort.students[1::-1]


def test_a_bar_needs_two_students_of_this_course(make_cohort):
    stranger = make_cohort(1).students[0]
    cohort = make_cohort(1)
    assert "two different students" in bar(cohort, cohort.students[0], cohort.students[0])
    assert "not in the course" in bar(cohort, cohort.students[0], stranger)
    assert not Bar.objects.exists()


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("claimer", "change"), [("mover", "move"), ("foe", "move"), ("foe", "bar")])
def test_r7_a_claim_that_is_under_way_during_a_move_or_a_bar_is_withdrawn(make_cohort, claimer, change):
    cohort = make_cohort(3, team_size=2)
    host, mover, foe = cohort.students
    mover.barred.add(foe)
    cohort.start_reviewing([host])
    groups = [Group([mover.pk], team=host.teams.get().pk)]
    seat, key = cohort.seat(cohort.instructor), plan_of(cohort.assignment, groups).key
    claimed, changed = threading.Event(), threading.Event()

    def claim():
        with closing(connection), transaction.atomic():
            cohort.claim(mover if claimer == "mover" else foe)
            claimed.set()
            changed.wait(0.3)  # in vain, if the change waits for this transaction as it must

    with ThreadPoolExecutor(1) as pool:
        claiming = pool.submit(claim)
        claimed.wait(10)
        students_move(seat, groups, previewed_key=key) if change == "move" else bar_add(cohort.instructor, foe, host)
        changed.set()
        claiming.result()
    assert Review.objects.get().state == Review.State.WITHDRAWN
    assert cohort.submission_of(host).likely_reviews == 0
