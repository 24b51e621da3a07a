"""Students who form their own teams."""

from datetime import timedelta

import pytest
from django.utils import timezone

from fairmark.common.errors import Refused
from fairmark.teams.forming import team_leave
from fairmark.teams.models import TeamInvitation
from fairmark.workflows.extensions import extension_grant
from tests.app.cohort import browser, upload, words
from tests.app.teaming import teams_of


@pytest.fixture
def cohort(make_cohort):
    return make_cohort(5, team_size=3, students_form_teams=True)


def invite(cohort, sender, guest):
    """Return the invitation's page, as the guest opens it."""
    cohort.press("own-team", by=sender, address=guest.login.title())
    return browser(guest).get(cohort.url("team-invitation", TeamInvitation.objects.last().pk))


def accept(cohort, guest, page):
    path, client = page.request["PATH_INFO"], browser(guest)
    return words(client.post(path, {"key": page.context["offer"].plan.key}, follow=True, headers={"Referer": path}))


def join(cohort, sender, guest):
    return accept(cohort, guest, invite(cohort, sender, guest))


def leave(cohort, student):
    return words(cohort.press("team-leave", student.teams.get().pk, by=student))


def test_nobody_is_in_a_team_until_they_accept_and_they_can_leave(cohort):
    ada, ben, cy = cohort.students[:3]
    page = invite(cohort, ada, ben)
    assert teams_of(cohort) == {}
    assert f"{ada} invites you" in cohort.page(ben)
    assert ada.name not in accept(cohort, cy, page)
    assert teams_of(cohort) == {}

    accept(cohort, ben, page)
    accept(cohort, ben, page)
    assert teams_of(cohort) == {"Team 1": [0, 1]}
    assert not TeamInvitation.objects.exists()
    leave(cohort, ben)
    assert teams_of(cohort) == {"Team 1": [0]}


def test_inviting_does_not_tell_who_is_enrolled(cohort):
    ada, ben = cohort.students[:2]

    def seen(address):
        TeamInvitation.objects.all().delete()
        return words(cohort.press("own-team", by=ada, address=address)).replace(address, "ADDRESS")

    assert seen("nobody@uni.example") == seen(cohort.ta.login) == seen(ben.login)
    waiting = cohort.page(ada, "own-team")
    assert not any(student.name in waiting for student in cohort.students[1:])
    cohort.press("team-invitation", TeamInvitation.objects.get().pk, by=ben, decline="")
    assert cohort.page(ada, "own-team") == waiting
    assert "invites you" not in cohort.page(ben, "own-team")


def test_nobody_can_read_a_teams_work_and_then_leave_with_it(cohort):
    ada, ben, cy = cohort.students[:3]
    file = cohort.submit(ada, "Secret", upload("proof.txt")).files.get()
    page, elsewhere = invite(cohort, ada, ben), invite(cohort, cy, ben)
    assert "Secret" not in page.text + cohort.page(ben)
    assert browser(ben).get(cohort.url("original-file", file.pk)).status_code == 404

    accept(cohort, ben, page)

    assert f"{ada} handed in for the team" in cohort.page(ben)
    assert "only your instructor can move you" in leave(cohort, ben) + cohort.page(ben, "own-team")
    assert "only your instructor can move you" in accept(cohort, ben, elsewhere)
    assert teams_of(cohort) == {"Team 1": [0, 1]}


def test_nobody_can_take_a_teams_extension_elsewhere(cohort):
    ada, ben = cohort.students[:2]
    until = cohort.assignment.submissions_close_at + timedelta(hours=5)
    extension_grant(
        cohort.seat(cohort.instructor), ada, submissions_close_at=until, reviews_close_at=None, now=timezone.now()
    )
    join(cohort, ada, ben)
    leave(cohort, ben)
    assert teams_of(cohort) == {"Team 1": [0, 1]}


def test_a_guest_is_told_what_becomes_of_their_work_and_asked_again_if_that_changes(cohort):
    ada, ben = cohort.students[:2]
    own = cohort.submit(ben, "Ben's").submission
    page = invite(cohort, ada, ben)
    assert "will become the team's work" in words(page)
    cohort.submit(ada, "Ada's")

    again = accept(cohort, ben, page)

    assert "changed after you opened this page" in again and "What you handed in will be set aside" in again
    assert teams_of(cohort) == {}
    join(cohort, ada, ben)
    own.refresh_from_db()
    assert own.is_set_aside and cohort.submission_of(ben).current.text == "Ada's"


def test_a_full_team_takes_nobody_and_an_invitation_ends_when_its_sender_moves(cohort):
    ada, ben, cy, dee, eve = cohort.students
    late, stale = invite(cohort, ada, dee), invite(cohort, ben, eve)
    join(cohort, ada, ben)
    assert "answered or taken back" in accept(cohort, eve, stale)
    join(cohort, ben, cy)
    accept(cohort, dee, late)
    assert "Your team is full" in words(cohort.press("own-team", by=cy, address=dee.login))
    assert teams_of(cohort) == {"Team 1": [0, 1, 2]}


def test_any_member_but_no_outsider_can_cancel_an_invitation(cohort):
    ada, ben, cy, dee = cohort.students[:4]
    join(cohort, ada, ben)
    invite(cohort, ada, cy)
    for student, remaining in ((dee, 1), (ben, 0)):
        cohort.press("team-invitation-cancel", TeamInvitation.objects.get().pk, by=student)
        assert TeamInvitation.objects.count() == remaining


def test_teams_are_fixed_when_submissions_close_even_for_a_request_that_began_in_time(cohort):
    ada, ben, cy, dee, eve = cohort.students
    join(cohort, ada, ben)
    page, in_time = invite(cohort, cy, dee), timezone.now()
    cohort.start_reviewing([eve])
    assert "Submissions have closed" in accept(cohort, dee, page)
    cohort.claim(ben)
    with pytest.raises(Refused, match="Submissions have closed"):
        team_leave(cohort.seat(ben), team_id=ben.teams.get().pk, now=in_time)
    assert teams_of(cohort) == {"Team 1": [0, 1]}


def test_students_form_no_teams_unless_the_assignment_says_so(make_cohort):
    cohort = make_cohort(2, team_size=2)
    answer = cohort.press("own-team", by=cohort.students[0], address=cohort.students[1].login)
    assert "Your instructor makes the teams for this assignment" in words(answer)
    assert not TeamInvitation.objects.exists()
