import pytest
from click.testing import CliRunner
from django.test import Client
from django.urls import reverse
from lxml import html

from fairmark.cli import main
from fairmark.jobs.models import Job
from fairmark.jobs.running import job_run
from fairmark.reviews.models import Review
from tests.app.cohort import api, browser, csv_rows, words


@pytest.fixture
def cohort(make_cohort):
    return make_cohort(6).start_reviewing()


def review(client, cohort, **body):
    claimed = client.post(f"/api/v1/assignments/{cohort.assignment.pk}/next-review/").json()
    return client.post(f"/api/v1/reviews/{claimed['id']}/submit/", {"comment": "Fine", **body})


@pytest.mark.slow
def test_the_fixed_paths_take_a_class_from_review_to_grades(cohort):
    base, staff = f"/api/v1/assignments/{cohort.assignment.pk}", api(cohort.ta)
    for student in cohort.students:
        client = api(student)
        while (claimed := client.post(f"{base}/next-review/")).status_code == 200:
            path = f"/api/v1/reviews/{claimed.json()['id']}/"
            number = int(client.get(path).json()["submission"]["text"][-2])
            for _ in range(2):
                done = (
                    client.post(f"{path}decline/", {"reason": "Empty"})
                    if number == 5
                    else client.post(f"{path}submit/", {"grade": number + 0.123456, "comment": "Fine"})
                )
                assert done.status_code == 200
        assert claimed.status_code == 204

    listed, url = [], f"{base}/reviews/?limit=7"
    while url:
        page = staff.get(url).json()
        listed, url = listed + page["results"], page["next"]
    assert len({one["id"] for one in listed}) == len(listed) == 30
    first = [one for one in listed if one["authors"] == [cohort.students[0].login]]
    assert {(one["state"], one["grade"], one["comment"]) for one in first} == {("submitted", 0.123456, "Fine")}
    assert {one["reviewer"] for one in first} == {student.login for student in cohort.students[1:]}

    assert staff.get(f"{base}/grades.csv").status_code == 409
    run = staff.post(f"{base}/runs/", {"method": "vancouver"}).json()
    assert (run["state"], run["method"]) == ("queued", "vancouver")
    job_run(Job.objects.get().pk)
    assert staff.get(f"/api/v1/runs/{run['id']}/").json()["state"] == "done"
    rows = csv_rows(staff.get(f"{base}/grades.csv", headers={"Accept": "text/csv"}))
    assert [row["consensus"] for row in rows] == ["0.12", "1.12", "2.12", "3.12", "4.12", ""]


def test_rank_follows_from_the_grades_unless_given(cohort):
    client = api(cohort.students[0])
    for body in [{"grade": 6}, {"grade": 9}, {"grade": 6}, {"grade": 9, "rank": 2}]:
        assert review(client, cohort, **body).status_code == 200
    assert list(Review.objects.order_by("number").values_list("rank", flat=True)) == [3, 1, 3, 2]

    refused = review(client, cohort, grade=7, rank=1)
    assert (refused.status_code, list(refused.json()["fields"])) == (400, ["rank"])
    assert review(client, cohort, grade=7, rank=3).json()["rank"] == 3


@pytest.mark.slow
@pytest.mark.parametrize(
    "body",
    [
        {"grade": 10.01, "comment": ""},
        {"grade": -1, "comment": ""},
        {"grade": "NaN", "comment": ""},
        {"grade": "1e9999999", "comment": ""},
        {"grade": True, "comment": ""},
        {"grade": None, "comment": ""},
        {"grade": 5},
        {"grade": 5, "comment": "x" * 20_001},
        {"grade": 5, "comment": "a\0b"},
        '{"grade": 5, "comment": "\\ud800"}',
        "[1]",
        "null",
        "{",
        "[" * 100_000,
    ],
    ids=lambda body: str(body)[:30],
)
def test_bad_input_is_a_400_that_names_the_cause(cohort, body):
    claimed = cohort.claim(cohort.students[0])
    response = api(cohort.students[0]).post(reverse("api-review-submit", args=[claimed.pk]), body)
    assert response.status_code == 400
    assert len(response.json()["detail"]) > 15
    assert Review.objects.get().state == "open"


def test_a_list_gives_fifty_rows_unless_more_are_asked_for(make_cohort):
    cohort = make_cohort(51)
    usual, longer = (api(cohort.ta).get(cohort.url("api-students"), query).json() for query in ({}, {"limit": 500}))
    assert (len(usual["results"]), bool(usual["next"])) == (50, True)
    assert (len(longer["results"]), longer["next"]) == (51, None)


def test_the_reference_leads_to_every_operation_with_what_it_takes_and_gives(make_cohort):
    client, page = browser(make_cohort(0).ta), reverse("schema-page")
    paths = client.get(reverse("api-schema")).json()["paths"]
    links = html.fromstring(client.get(page).text).xpath("//li//a/@href")
    assert len(links) == sum(map(len, paths.values()))
    topics = {query: client.get(page + query) for query in {link.partition("#")[0] for link in links}}
    for link in links:
        query, operation = link.split("#")
        assert f'id="{operation}"' in topics[query].text

    reviewing = words(topics["?show=reviewing"])
    assert "POST reviews/{review_id}/submit/" in reviewing
    assert "scores[].points Required number" in reviewing
    assert "rank integer | nullThe place among your reviews" in reviewing
    assert "rubric.criteria[].levels[].name string" in reviewing
    assert "On success: 200, 204." in reviewing


def test_made_up_cursor_is_not_found(cohort):
    assert api(cohort.ta).get(cohort.url("api-reviews"), {"cursor": "cD1hYmM="}).status_code == 404


def test_unknown_method_lists_the_known_ones(cohort):
    response = api(cohort.ta).post(cohort.url("api-run-start"), {"method": "best"})
    assert response.status_code == 400
    assert "vancouver" in response.json()["detail"]


def test_session_does_not_let_another_site_post(cohort):
    client = Client(enforce_csrf_checks=True)
    client.force_login(cohort.students[0].user)
    assert client.post(cohort.url("api-next-review")).status_code == 403
    assert client.post(cohort.url("review-start")).status_code == 403


def test_exported_reviews_give_the_same_grades_on_the_command_line(cohort, tmp_path):
    cohort.decline(cohort.students[0])
    cohort.review_all(lambda reviewer, author: (3 * reviewer + author) % 7).run("vancouver")
    path = tmp_path / "reviews.csv"
    path.write_bytes(browser(cohort.ta).get(cohort.url("reviews-csv")).content)
    printed = CliRunner().invoke(main, ["aggregate", str(path), "--method", "vancouver"]).stdout
    from_file = {row.split(",")[1]: float(row.split(",")[2]) for row in printed.splitlines()[1:]}
    assert from_file == pytest.approx({row["login"]: float(row["consensus"]) for row in cohort.grades()}, abs=0.005)
