"""Teams that the instructor makes, and what moving students does to work, reviews and grades."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from fairmark.common.errors import Refused
from fairmark.courses.models import Enrolment, Team
from fairmark.grading.runs import is_out_of_date
from fairmark.reviews.models import Review
from fairmark.submissions.models import Submission
from fairmark.submissions.selectors import own_version
from fairmark.workflows.dropping import students_drop, students_restore
from fairmark.workflows.extensions import extension_grant
from tests.app.cohort import browser, upload, words
from tests.app.teaming import confirm, move, pair_up, preview_move, set_on, teams_of


@pytest.fixture
def pairs(make_cohort):
    """Three teams of two. The first member hands in for one, and the second for the others."""
    cohort = pair_up(make_cohort(6, team_size=3, reviews_due=2))
    return cohort.start_reviewing([cohort.students[index] for index in (0, 3, 5)])


def review_of(cohort, reviewer, author):
    """Leave the reviewer with an open review of the author's work."""
    while (review := cohort.claim(reviewer)).submission != cohort.submission_of(author):
        cohort.hand_in(review, 7)
    return review


def text_of(cohort, student):
    version = own_version(cohort.seat(student))
    return version and version.text


def test_r7_each_student_gets_exactly_the_other_teams_work_whoever_handed_it_in(pairs):
    pairs.review_all()
    assert Submission.objects.count() == 3
    for student in pairs.students:
        others = set(Submission.objects.exclude(pk=pairs.submission_of(student).pk))
        assert {review.submission for review in student.reviews.all()} == others


def test_r7_moving_into_the_team_under_review_withdraws_the_open_review(pairs):
    mover, host = pairs.students[0], pairs.students[2]
    review = review_of(pairs, mover, host)

    assert "1 review will be withdrawn" in move(pairs, [mover], host)

    review.refresh_from_db()
    assert review.state == Review.State.WITHDRAWN
    assert pairs.submission_of(host).likely_reviews == 0
    with pytest.raises(Refused):
        pairs.hand_in(review, 10)


def test_r7_a_finished_review_stops_counting_toward_the_grade_of_the_team_that_its_writer_joins(pairs):
    pairs.review_all(lambda reviewer, author: 10 if reviewer == 0 else 4).close().run()
    assert pairs.column("consensus")[2] == "5.50"

    move(pairs, pairs.students[:1], pairs.students[2])

    run = pairs.run()
    assert [pairs.column("consensus")[index] for index in (0, 2, 3)] == ["4.00"] * 3
    assert run.results.get(student=pairs.students[0]).reviews_done == 2


def test_nobody_reviews_work_that_they_had_a_part_in_before_a_move(pairs):
    mover, left = pairs.students[:2]
    assert "will no longer get its grade" in move(pairs, [mover], pairs.students[2])
    pairs.review_all()
    assert [review.submission for review in mover.reviews.all()] == [pairs.submission_of(pairs.students[4])]
    assert text_of(pairs, left) == "Proof number 0."
    result = pairs.close().run().results.get(student=mover)
    assert (result.reviews_done, result.reviews_due) == (1, 1)


def test_a_team_shares_the_works_grade_and_not_the_review_grade(pairs):
    pairs.review_all(lambda reviewer, author: 3 + author, reviewers=pairs.students[1:]).close().run()
    first, second = pairs.grades()[:2]
    assert first["consensus"] == second["consensus"] == "3.00"
    assert float(first["final_grade"]) == 2.25 < float(second["final_grade"])


def test_work_follows_its_only_author_into_a_team_that_has_none(make_cohort):
    cohort = make_cohort(3, team_size=3)
    author, *others = cohort.students
    move(cohort, others)
    cohort.submit(author, "Mine")
    assert "set aside" not in move(cohort, [author], others[0])
    assert teams_of(cohort) == {"Team 1": [0, 1, 2]}
    assert [text_of(cohort, student) for student in cohort.students] == ["Mine"] * 3


def test_when_both_handed_in_one_work_is_set_aside_as_announced_and_can_come_back(make_cohort):
    cohort = make_cohort(3, team_size=2)
    early, late, other = cohort.students
    aside = cohort.submit(early, "Early").submission
    cohort.clock.shift(60)
    cohort.submit(late, "Late")

    preview = move(cohort, [early, late])

    assert f"The work of {early}, handed in" in preview and f"What {late} handed in" in preview
    assert text_of(cohort, early) == "Late"
    assert f"Set aside the work of {early}" in cohort.page(cohort.instructor, "history")
    assert "Early" in cohort.page(cohort.instructor, "submission", aside.pk)
    cohort.start_reviewing([]).review(other)
    assert cohort.claim(other) is None

    move(cohort, [early], aside.team_id)
    assert (text_of(cohort, early), text_of(cohort, late)) == ("Early", "Late")
    assert cohort.claim(other).submission == aside
    assert cohort.claim(early) is None


def test_work_goes_with_its_authors_when_a_file_swaps_the_teams_names(pairs):
    before = [text_of(pairs, student) for student in pairs.students]
    rows = "\n".join(f"{one.login},Team {number}" for one, number in zip(pairs.students, "221133", strict=True))
    confirm(pairs, pairs.press("teams-make", way="file", rows=f"Email,Team\n{rows}"))
    assert teams_of(pairs) == {"Team 2": [0, 1], "Team 1": [2, 3], "Team 3": [4, 5]}
    assert [text_of(pairs, student) for student in pairs.students] == before


def test_newcomers_do_not_inherit_work_by_taking_over_a_name(make_cohort):
    cohort = make_cohort(4, team_size=2)
    move(cohort, cohort.students[:2])
    cohort.submit(cohort.students[0])
    rows = "\n".join(
        f"{one.login},{team}" for one, team in zip(cohort.students, ["A", "B", "Team 1", "team 1"], strict=True)
    )
    confirm(cohort, cohort.press("teams-make", way="file", rows=f"Email,Team\n{rows}"))
    assert teams_of(cohort) == {"A": [0], "B": [1], "Team 1": [2, 3]}
    assert [text_of(cohort, student) for student in cohort.students] == [None] * 4
    assert Submission.objects.get().is_set_aside


def test_a_preview_that_work_has_overtaken_is_shown_again_and_a_second_click_does_nothing(make_cohort):
    cohort = make_cohort(2, team_size=2)
    stale = preview_move(cohort, cohort.students)
    for student in cohort.students:
        cohort.submit(student, student.name)

    again = confirm(cohort, stale)

    assert "changed after this preview" in words(again) and "will be set aside" in words(again)
    assert teams_of(cohort) == {}
    confirm(cohort, again)
    entries = cohort.assignment.audit_entries.count()
    confirm(cohort, again)
    assert teams_of(cohort) == {"Team 1": [0, 1]}
    assert cohort.assignment.audit_entries.count() == entries


def test_any_move_dates_the_run_and_none_is_made_once_grades_are_published(make_cohort):
    cohort = pair_up(make_cohort(8, team_size=2, reviews_due=1))
    run = cohort.start_reviewing(cohort.students[::2]).close().run()
    teams = [1, 2, 2, 1, 3, 3, 4, 4]
    rows = "\n".join(f"{one.login},Team {team}" for one, team in zip(cohort.students, teams, strict=True))
    confirm(cohort, cohort.press("teams-make", way="file", rows=f"Email,Team\n{rows}"))
    assert is_out_of_date(run)

    late = preview_move(cohort, cohort.students[:1], cohort.students[2])
    cohort.run()
    cohort.publish()
    before = teams_of(cohort)
    assert "grades are published, so teams can no longer change" in words(confirm(cohort, late))
    assert teams_of(cohort) == before


def test_a_newcomer_gets_the_teams_extension(make_cohort):
    cohort = make_cohort(2, team_size=2)
    until = cohort.assignment.submissions_close_at + timedelta(hours=5)
    seat = cohort.seat(cohort.instructor)
    extension_grant(seat, cohort.students[0], submissions_close_at=until, reviews_close_at=None, now=timezone.now())
    move(cohort, cohort.students)
    assert cohort.seat(cohort.students[1]).schedule.submissions_close_at == until


def test_a_dropped_member_takes_no_place_and_finds_their_work_on_return(pairs):
    gone, mate = pairs.students[:2]
    students_drop(pairs.course, [gone], now=timezone.now())
    assert teams_of(pairs)["Team 1"] == [1]
    assert "will be set aside" in move(pairs, [mate], pairs.students[2])
    students_restore(pairs.course, [gone])
    assert text_of(pairs, gone) == "Proof number 0."
    assert not pairs.submission_of(gone).is_set_aside


def test_random_teams_are_even_keep_to_sections_and_part_barred_pairs(make_cohort):
    cohort = make_cohort(13, team_size=3)
    set_on(cohort.students, "section", "A" * 7 + "B" * 6)
    move(cohort, cohort.students[11:])
    cohort.students[0].barred.add(*cohort.students[1:5])
    for _ in range(8):
        preview = cohort.press("teams-make", way="random", size=3, within_sections="on")
        assert not any(team.has_barred_pair for team in preview.context["plan"].outcomes)
    confirm(cohort, preview)

    teams = teams_of(cohort)
    assert teams.pop("Team 1") == [11, 12]
    shown = {team.name: sorted(map(cohort.students.index, team.members)) for team in preview.context["plan"].outcomes}
    assert teams == shown
    assert sorted((len(team), {index < 7 for index in team} == {True}) for team in teams.values()) == [
        (2, False), (2, False), (2, True), (2, True), (3, True)
    ]  # fmt: skip
    assert "No student is without a team" in words(cohort.press("teams-make", way="random", size=3))


def test_the_rosters_groups_become_teams_and_another_assignment_can_have_the_same(make_cohort):
    cohort = make_cohort(6, team_size=2)
    set_on(cohort.students, "group", ["Red", "red ", "Red", "Blue", "Red, Blue", ""])
    set_on(cohort.students, "section", "AABBBB")
    merged = words(cohort.press("teams-make", way="roster"))
    assert "1 team will have more than 2 members" in merged and "“Red, Blue” looks like more than one team" in merged
    confirm(cohort, cohort.press("teams-make", way="roster", within_sections="on"))
    expected = {"Red (A)": [0, 1], "Red (B)": [2], "Blue (B)": [3]}
    assert teams_of(cohort) == expected

    earlier = cohort.assignment
    cohort.new_assignment(team_size=2)
    move(cohort, cohort.students[4:])
    confirm(cohort, cohort.press("teams-make", way="earlier", earlier=earlier.pk))
    assert teams_of(cohort) == expected


def test_a_file_is_matched_by_id_or_address_and_never_by_name(make_cohort):
    cohort = make_cohort(4, team_size=2)
    first, second, third, _ = cohort.students
    set_on([first], "student_id", ["0041207"])
    text = f"Name;Student ID;Email;Team\n;0041207;;Équipe\n;;{second.login.upper()};équipe\n{third};77;;Équipe\n"
    preview = cohort.press("teams-make", way="file", file=upload("teams.csv", text.encode("utf-16")))
    assert "Line 4 was left out, as no student of this course has “77”" in words(preview)
    confirm(cohort, preview)
    assert teams_of(cohort) == {"Équipe": [0, 1]}

    downloaded = browser(cohort.instructor).get(cohort.url("teams-csv")).content
    assert "Nothing would change" in words(cohort.press("teams-make", way="file", file=upload("t.csv", downloaded)))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("Name,Team\nPupil Surname000x,A", "never matched by name"),
        ("Email,Section\n{0},A", "needs a column headed Team or Group"),
        ("Email,Team\nnobody@uni.example,A", "matches no student"),
        ("Email,Student ID,Team\n{1},7,A", "The student ID “7” belongs to"),
        ("Email,Student ID,Team\n{0},,A\n,7,B", "This row and line 3 both belong to"),
        ("Email,Team\n{0},A\n{0},B\n{1},C", "looks like more than one team"),
        ("Student ID,Team\n007,A", "differs in leading zeros"),
        ("Name,Student ID,Team\nSomeone Else,7,A", "only in part"),
        ("", "Choose a file or paste rows"),
    ],
)
def test_a_file_that_leaves_doubt_says_why(make_cohort, rows, message):
    cohort = make_cohort(2, team_size=2)
    set_on(cohort.students, "email", [student.login for student in cohort.students])
    set_on(cohort.students[:1], "student_id", ["7"])
    assert message in words(
        cohort.press("teams-make", way="file", rows=rows.format(*(s.login for s in cohort.students)))
    )


def test_names_are_unique_and_another_courses_students_and_teams_are_out_of_reach(make_cohort):
    other = pair_up(make_cohort(2, team_size=2))
    cohort = pair_up(make_cohort(4, team_size=2))
    team = cohort.assignment.teams.get(name="Team 2")
    assert "Another team has that name" in words(cohort.press("team-rename", team.pk, name="team  1"))
    assert "&lt;b&gt;Otters" in cohort.press("team-rename", team.pk, name="<b>Otters").text
    preview_move(cohort, other.students)
    assert "no longer there" in words(preview_move(cohort, cohort.students[:1], other.assignment.teams.get().pk))
    assert "can no longer be read" in words(confirm(cohort, preview_move(other, other.students, "alone")))
    assert teams_of(cohort) == {"Team 1": [0, 1], "<b>Otters": [2, 3]}


def test_a_new_teams_number_follows_the_others_and_is_never_one_that_is_taken(make_cohort):
    cohort = make_cohort(4, team_size=2)
    cohort.assignment.teams.bulk_create(
        Team(assignment=cohort.assignment, name=name) for name in [*"ABCDEF", "TEAM 9", "team 10"]
    )
    pair_up(cohort)
    assert teams_of(cohort) == {"Team 11": [0, 1], "Team 12": [2, 3]}


def test_teams_sort_by_number_size_and_work_and_are_found_without_accents(make_cohort):
    cohort = pair_up(make_cohort(4, team_size=2))
    cohort.enrol("Élodie Invented")
    cohort.assignment.teams.filter(name="Team 1").update(name="Team 10")
    cohort.submit(cohort.students[0])

    def listed(**query):
        return list(map(str, browser(cohort.instructor).get(cohort.url("teams"), query).context["page"]))

    assert listed() == ["Élodie Invented", "Team 2", "Team 10"]
    assert (listed(sort="-work")[0], listed(sort="-size")[-1]) == ("Team 10", "Élodie Invented")
    assert listed(q="elodie") == ["Élodie Invented"]


def test_a_long_preview_shows_its_first_teams_and_then_all_without_saving(make_cohort, monkeypatch):
    monkeypatch.setattr("fairmark.teams.views.changing.PAGE_SIZE", 2)
    cohort = make_cohort(6, team_size=2)
    first = cohort.press("teams-make", way="random", size=2)
    whole = cohort.press("teams-confirm", groups=first.context["groups"], key=first.context["plan"].key, show_all="")
    assert ("Team 3" in words(first), "Team 3" in words(whole)) == (False, True)
    assert teams_of(cohort) == {}


def test_queries_do_not_grow_with_the_class(make_cohort):
    def count(students):
        cohort = make_cohort(0, team_size=3)
        Enrolment.objects.bulk_create(
            Enrolment(course=cohort.course, role="student", login=f"{n}@uni.example") for n in range(students)
        )
        with CaptureQueriesContext(connection) as queries:
            confirm(cohort, cohort.press("teams-make", way="random", size=3))
        assert cohort.assignment.teams.count() == students // 3
        return len(queries)

    assert count(6) == count(90)
