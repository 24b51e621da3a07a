"""Teams and their work, by the API."""

import json

from fairmark.jobs.models import Job
from fairmark.jobs.running import job_run
from tests.app.cohort import upload
from tests.app.scripting import Script, at_assignment, done, refused, rows


def test_teams_are_saved_as_they_were_previewed(make_cohort):
    cohort = make_cohort(4, team_size=2)
    script, (one, two, *_) = at_assignment(cohort, cohort.instructor), cohort.students
    assert refused(script.post("teams/preview/random/", {"size": 3})) == (400, "size")
    plan = done(script.post("teams/preview/random/", {"size": 2}))
    for _ in range(2):
        done(script.post("teams/", {"key": plan["key"]}))
    saved, shown = (
        [{one["id"] for one in team["members"]} for team in teams]
        for teams in (rows(script.get("teams/")), plan["teams"])
    )
    assert saved == shown

    file = upload("teams.csv", f"email,team\n{one.email},Otters\n{two.email},Otters\n".encode())
    done(script.post("teams/", {"key": done(script.upload("teams/preview/file/", {"file": file}))["key"]}))
    assert done(at_assignment(cohort, one).get("team/"))["members"] == [one.name, two.name]
    assert done(script.post("teams/preview/move/", {"students": [one.pk], "to": "alone"}))["teams"][0]["name"] == ""

    earlier, foreign = cohort.assignment, make_cohort(0, team_size=2).assignment
    cohort.new_assignment(team_size=2)
    later = at_assignment(cohort, cohort.instructor)
    assert refused(later.post("teams/", {"key": plan["key"]})) == (400, "key")
    assert refused(later.post("teams/preview/earlier/", {"earlier": foreign.pk})) == (400, "earlier")
    assert "Otters" in later.post("teams/preview/earlier/", {"earlier": earlier.pk}).text


def test_students_form_a_team_and_hand_in_together(make_cohort):
    cohort = make_cohort(2, team_size=2, students_form_teams=True, has_self_assessment=True)
    ada, bo = (at_assignment(cohort, student) for student in cohort.students)
    done(ada.post("team/invitations/", {"address": cohort.students[1].login}))
    invitation = f"team/invitations/{done(bo.get('team/'))['received'][0]['id']}/"
    assert refused(ada.get(invitation)) == (404,)
    done(bo.post(f"{invitation}accept/", {"key": done(bo.get(invitation))["key"]}))

    for _ in range(2):
        files = [upload("a.txt", b"First"), upload("b.txt", b"Second")]
        work = done(ada.upload("submission/", {"text": "Proof", "uploads": files}))
    assert (work["number"], done(bo.get("submission/"))) == (1, work)
    assert Script(cohort.students[1]).get(work["files"][0]["url"]).getvalue() == b"First"
    again = done(bo.post("submission/", {"text": "Better", "kept": [work["files"][1]["key"]]}))
    assert (again["number"], [file["name"] for file in again["files"]]) == (2, ["b.txt"])
    assert refused(bo.upload("submission/", {"uploads": [upload("empty.txt", b"")]})) == (400, "uploads")
    assert refused(bo.upload("submission/", {"file": upload("misnamed.txt")})) == (400, "file")
    assert refused(bo.post("team/leave/", {"team": done(bo.get("team/"))["id"]})) == (409,)

    assert refused(bo.put("self-assessment/", {"grade": 11})) == (400, "grade")
    assert done(bo.put("self-assessment/", {"grade": 7.5}))["grade"] == 7.5
    assert refused(ada.get("self-assessment/")) == (404,)


def test_practice_hides_the_staffs_scores_until_the_attempt(make_cohort):
    cohort = make_cohort(2)
    staff, student = at_assignment(cohort, cohort.instructor), at_assignment(cohort, cohort.students[0])
    [criterion] = done(staff.put("rubric/", {"criteria": [{"title": "Logic", "top": 4}]}))["criteria"]

    def scores(points):
        return [{"criterion": criterion["id"], "points": points, "comment": "Because"}]

    done(staff.upload("samples/", {"upload": upload("s.txt"), "reasons": "Why", "scores": json.dumps(scores(3))}))
    assert rows(student.get("samples/")) == []
    cohort.start_reviewing()
    [sample] = rows(student.get("samples/"))
    assert (sample["staff"], refused(student.post("next-review/"))) == (None, (409,))
    path = f"samples/{sample['id']}/attempt/"
    assert refused(student.post(path, {"scores": scores(5)})) == (400, "scores")
    for points in (1, 3):
        tried = done(student.post(path, {"scores": scores(points)}))
    assert (tried["own"]["grade"], tried["staff"]["grade"]) == (2.5, 7.5)


def test_results_hold_back_a_lone_reviewers_grade_and_hidden_words(make_cohort):
    cohort = make_cohort(2, reviews_due=1).start_reviewing()
    author, reviewer = cohort.students
    review, staff = cohort.claim(reviewer), at_assignment(cohort, cohort.instructor)
    comment = {"first": 1, "last": 1, "text": "Rude"}
    done(Script(reviewer).put(f"/api/v1/reviews/{review.pk}/comments/{review.pk}/", comment))
    cohort.hand_in(review, 4, "Also rude")
    cohort.review(author, 6)
    run = cohort.close().run()
    run.results.filter(student=author).update(consensus=5)  # as a correction for the reviewer's bias would
    cohort.publish()
    own = at_assignment(cohort, author)
    shown = own.get("results/")
    assert [(one["number"], one["grade"]) for one in shown.json()["received"]] == [(1, None)]
    assert (shown.json()["line_comments"][0]["by"], str(review.pk) in shown.text) == ("Reviewer 1", False)
    done(own.post("results/received/1/report/", {"reason": "Unkind"}))
    assert [one["id"] for one in rows(staff.get("reviews/", {"needs_staff": True}))] == [str(review.pk)]
    done(staff.patch(f"reviews/{review.pk}/", {"is_hidden": True}))
    assert "rude" not in own.get("results/").text.lower()


def test_a_spot_check_waits_for_its_order_and_comes_without_reviews(make_cohort):
    cohort = make_cohort(3, reviews_due=2).start_reviewing().review_all()
    script = at_assignment(cohort, cohort.ta)
    assert script.post("checks/next/").status_code == 202
    job_run(Job.objects.get(kind="rank checks").pk)
    check = script.post("checks/next/", {"beyond_budget": True})
    assert "Clear enough" not in check.text
    done(script.post(f"checks/{check.json()['id']}/grade/", {"grade": 3}))
    assert done(script.get(f"submissions/{check.json()['submission']}/"))["submission"]["staff_grade"]["grade"] == 3
