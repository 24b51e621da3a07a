"""An instructor's script sets up a course."""

from datetime import UTC, datetime

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from fairmark.courses.models import Assignment, Course
from fairmark.workflows.presets import PRESETS
from tests.app.cohort import api, upload
from tests.app.scripting import Script, at_assignment, at_course, done, refused, rows

DATES = {"submissions_close_at": "2027-03-08T23:59:00+01:00", "reviews_close_at": "2027-03-12T23:59:00+01:00"}
LEVELS = [{"points": 2, "name": "Sound", "description": "Note: all steps"}, {"points": 0, "name": "Absent"}]
CRITERIA = [{"title": "Logic", "levels": LEVELS}, {"title": "Style", "top": 3}]


def test_the_schema_is_valid_and_has_no_warning(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")


def test_a_retry_with_its_key_makes_nothing_new(make_cohort):
    cohort = make_cohort(0)
    script, course = Script(cohort.instructor, "/api/v1/"), f"courses/{cohort.course.pk}/"
    for path, body in [
        (f"{course}assignments/", {"title": "Two", **DATES}),
        ("courses/", {"title": "Logic", "time_zone": "Europe/Paris"}),
        (f"{course}copy/", {"title": "Again", "starts_on": "2027-09-06"}),
    ]:
        made = [done(script.post(path, body, headers={"Idempotency-Key": key}))["id"] for key in "aab"]
        assert made[0] == made[1] != made[2]
    assert Course.objects.count() == 5


def test_a_preset_fills_in_what_a_new_assignment_leaves_out(make_cohort):
    cohort = make_cohort(0)
    body = {"title": "Two", "preset": "essay", "reviews_due": 2, **DATES}
    made = done(at_course(cohort, cohort.instructor).post("assignments/", body))
    assert (made["top"], made["reviews_due"]) == (PRESETS["essay"].top, 2)
    assert Assignment.objects.get(pk=made["id"]).rubric.criteria.count() > 1


def test_the_preview_of_a_publication_lists_only_those_whose_grade_would_change(make_cohort):
    cohort = make_cohort(3).start_reviewing().review_all()
    cohort.close().run()
    script, student = at_assignment(cohort, cohort.instructor), cohort.students[1]
    first = done(script.get("publications/preview/changes/?limit=2"))
    assert len(first["results"] + rows(Script(cohort.instructor).get(first["next"]))) == 3
    cohort.publish()
    done(script.put(f"students/{student.pk}/ruling/", {"kind": "override", "grade": 1}))
    assert done(script.get("publications/preview/"))["changed"] == 1
    [change] = rows(script.get("publications/preview/changes/"))
    assert (change["student"]["id"], change["before"]["status"]) == (student.pk, "graded")
    assert change["after"]["final_grade"] == 1


def test_a_deadline_includes_its_minute_and_a_patch_changes_only_what_it_names(make_cohort):
    cohort = make_cohort(1)
    body = {"title": "Two", "grace_minutes": 10, "has_self_assessment": True, **DATES}
    made = done(at_course(cohort, cohort.instructor).post("assignments/", body))
    cohort.assignment = stored = Assignment.objects.get(pk=made["id"])
    assert stored.submissions_close_at == datetime(2027, 3, 8, 23, 10, tzinfo=UTC)
    assert (made["submissions_close_at"], made["reviews_due"]) == ("2027-03-08T22:59:00Z", 5)
    script = at_assignment(cohort, cohort.instructor)
    done(script.patch("", {"reviews_due": 3}))
    assert done(script.get("")) == made | {"reviews_due": 3}
    for field, value in [
        ("reviews_dew", 3),
        ("reviews_due", 0),
        ("top", 10.001),
        ("title", " "),
        ("late_until", "2027-03-09T12:00"),
        ("reviews_close_at", "2027-03-02T12:00Z"),
        ("opens_at", "0001-01-01T00:00+14:00"),
    ]:
        assert refused(script.patch("", {field: value})) == (400, field)


def test_a_student_gets_their_own_dates_and_nothing_before_its_time(make_cohort):
    cohort = make_cohort(1, opens_at=datetime(2027, 3, 1, 10, tzinfo=UTC))
    staff, student = at_assignment(cohort, cohort.instructor), at_assignment(cohort, cohort.students[0])
    done(staff.put("rubric/", {"criteria": [], "model_answer": "Induct.", "staff_notes": "Be kind."}))
    done(staff.put(f"students/{cohort.students[0].pk}/extension/", {"submissions_close_at": "2027-03-03T12:00Z"}))
    assert rows(staff.get("extensions/"))[0]["submissions_close_at"] == "2027-03-03T12:00:00Z"
    assert not {"instructions", "method", "steers_to_checks"} & set(done(student.get("")))
    cohort.start_reviewing([])
    seen = done(student.get(""))
    assert (seen["phase"], seen["submissions_close_at"]) == ("submitting", "2027-03-03T12:00:00Z")
    assert "hidden lemma" in seen["instructions"]
    assert set(done(student.get("rubric/"))) == {"top", "min_feedback", "criteria"}
    done(student.post("submission/", {"text": "A proof."}))
    done(student.post("submission/final/"))
    assert set(done(student.get("rubric/"))) == {"top", "min_feedback", "criteria", "model_answer"}


def test_a_rubric_is_read_changed_and_sent_back(make_cohort):
    cohort = make_cohort(2)
    script = at_assignment(cohort, cohort.instructor)
    rubric = done(script.put("rubric/", {"criteria": CRITERIA}))
    assert [(one["top"], one["weight"]) for one in rubric["criteria"]] == [(2, 2), (3, 3)]
    assert done(script.put("rubric/", rubric)) == rubric
    for criterion in (
        {"title": "No points"},
        {"title": "", "top": 1},
        {"title": "A", "levels": [LEVELS[0], {"points": 0, "name": "Bad: very"}]},
        {"title": "A", "top": 1, "wieght": 2},
    ):
        assert refused(script.put("rubric/", {"criteria": [criterion]})) == (400, "criteria")

    cohort.start_reviewing()
    reviewer = Script(cohort.students[0], "/api/v1/")
    scores = [
        {"criterion": one["id"], "points": points} for one, points in zip(rubric["criteria"], (2, 0), strict=True)
    ]
    done(reviewer.post(f"reviews/{cohort.claim(cohort.students[0]).pk}/submit/", {"scores": scores, "comment": "Ok"}))
    rubric["criteria"][0]["weight"] = 9
    assert [(one["before"], one["after"]) for one in done(script.post("rubric/preview/", rubric))["moved"]] == [
        (4, 7.5)
    ]
    done(script.put("rubric/", rubric))
    assert rows(script.get("reviews/"))[0]["grade"] == 7.5
    assert refused(script.put("rubric/", rubric | {"min_feedback": 9})) == (409,)  # it has changed since it was read


def test_a_roster_is_previewed_and_exactly_that_is_imported(make_cohort):
    cohort = make_cohort(1)
    script = at_course(cohort, cohort.instructor)
    file = upload("class.csv", b"name,email,section\nAda Okoro,ada@uni.example,A\nBo Lind,bo@uni.example,B\n")
    path = f"rosters/{done(script.upload('rosters/', {'file': file}))['id']}/"
    choices = {"drop": "everyone", "leave_out": ["email:bo@uni.example"]}
    plan = done(script.post(f"{path}preview/", choices))
    assert ([one["name"] for one in plan["added"]], len(plan["dropped"])) == (["Ada Okoro"], 1)
    assert refused(script.post(f"{path}confirm/", {"key": plan["key"]})) == (409,)
    done(script.post(f"{path}confirm/", choices | {"key": plan["key"]}))
    [ada] = rows(script.get("people/", {"show": "waiting", "section": "A", "q": "okoro"}))
    assert "/invitation/" in ada["link"]
    assert done(script.patch(f"people/{ada['id']}/", {"group": "7"})) == ada | {"group": "7"}

    ta = f"people/{cohort.ta.pk}/"
    assert refused(script.patch(ta, {"only_sections": ["Z"]})) == (400, "only_sections")
    done(script.patch(ta, {"only_sections": ["A"]}))
    assert done(script.patch(ta, {"name": "Tariq"}))["only_sections"] == ["A"]


def test_every_error_has_one_format(make_cohort):
    cohort = make_cohort(0)
    script, courses = api(cohort.instructor), "/api/v1/courses/"
    for status, response in [
        (404, script.get("/api/v1/nothing/")),
        (404, script.get(f"{courses}7/")),
        (404, script.post("/api/v1/courses", {})),
        (405, script.delete(courses)),
        (405, script.options(courses)),
        (400, script.post(courses, "{")),
        (400, script.post(courses, '{"\\ud800": 1}')),
        (400, script.post(courses, "x", content_type="multipart/form-data")),
        (413, script.post(courses, {"title": "x" * 3_000_000})),
        (413, script.post(courses, "x", content_type="multipart/form-data", CONTENT_LENGTH=str(10**9))),
        (415, script.post(courses, "title=x", content_type="application/x-www-form-urlencoded")),
    ]:
        assert (response.status_code, set(response.json())) == (status, {"detail", *["fields"] * (status == 400)})


@pytest.mark.slow
def test_lists_page_without_loss_in_a_fixed_number_of_queries(make_cohort):
    cohort = make_cohort(5, reviews_due=2).start_reviewing().review_all()
    cohort.close().run()
    cohort.publish()
    script, assignment = Script(cohort.instructor), f"/api/v1/assignments/{cohort.assignment.pk}/"
    for student in cohort.students:
        done(at_assignment(cohort, student).post("appeals/", {"reason": "Harsh"}))
        done(script.put(f"{assignment}students/{student.pk}/ruling/", {"kind": "excused"}))
    for _ in range(4):
        cohort.new_assignment()
    own = ("students", "submissions", "reviews", "teams", "grades", "appeals", "rulings", "history")
    paths = [f"{assignment}{name}/?" for name in own] + [f"{assignment}grades/?published=true&"]
    paths += [f"/api/v1/courses/{cohort.course.pk}/{name}/?" for name in ("people", "gradebook", "assignments")]
    for path in paths:
        with CaptureQueriesContext(connection) as for_all:
            whole = rows(script.get(path))
        queries = len(for_all)
        with CaptureQueriesContext(connection) as for_two:
            page = done(script.get(f"{path}limit=2"))
        assert len(for_two) == queries, path
        paged = page["results"]
        while page["next"]:
            page = done(script.get(page["next"]))
            paged += page["results"]
        assert (paged, len(whole) >= 5) == (whole, True), path
        assert script.get(f"{path}cursor=cD1hYmM=").status_code == 404, path
