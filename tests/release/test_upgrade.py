"""Open each release's stored data with the current code. See README.md."""

import re
from contextlib import ExitStack
from types import SimpleNamespace

import jwt
import pyotp
import pytest

from tests.release.client import Client, find_form
from tests.release.deployment import Deployment, list_releases
from tests.release.mock_platform import CLIENT_ID
from tests.release.replies import find_differences, find_links, parse_calendar
from tests.release.scenario import get_email
from tests.release.tables import find_lost_data, read_tables
from tests.services import Postgres

MODES = ["data_directory", "backup_to_sqlite", "backup_to_postgres"]


@pytest.fixture(scope="module", params=list_releases(), ids=lambda release: release.directory.name)
def release(request):
    return request.param


@pytest.fixture(scope="module", params=MODES)
def deployment(request, release, tmp_path_factory):
    """Yield a running site whose queued jobs have ended. What the jobs change is captured before they start."""
    with ExitStack() as stack:
        database_url = stack.enter_context(Postgres()).url if request.param == "backup_to_postgres" else None
        directory = tmp_path_factory.mktemp(request.param)
        deployment = Deployment(directory, release.inputs["reopen_time"], database_url=database_url)
        stack.enter_context(deployment)
        deployment.platform.members = release.inputs["lms_members"]
        backup_path = deployment.copy_backup(release)
        if request.param == "data_directory":
            deployment.extract_data_directory(release)
        else:
            output = deployment.run_command("restore", backup_path).stderr
            assert "FAIRMARK_SECRET_KEY" not in output, "restore did not recognize the backup's secret key"
        deployment.start_web()

        tokens, groups = release.inputs["tokens"], release.expected["replies"]
        deployment.before_jobs = SimpleNamespace(
            released_tables=read_tables(backup_path),
            current_tables=deployment.dump_tables(),
            replies={group: deployment.fetch_replies(tokens, requests) for group, requests in groups.items()},
            jobs=deployment.list_unfinished_jobs(),
        )
        background_server = deployment.start_roles("worker", "grader", "scheduler")
        deployment.failed_jobs = deployment.wait_for_jobs()
        background_server.process.terminate()  # its shutdown takes seconds, which now overlap with the tests
        yield deployment


@pytest.fixture
def client(deployment):
    return Client(deployment)


def test_no_table_loses_rows_or_values(deployment):
    assert find_lost_data(deployment.before_jobs.released_tables, deployment.before_jobs.current_tables) == []


@pytest.mark.parametrize("group", ["api", "files", "line_comments"])
def test_replies_match_the_release(deployment, release, group):
    assert find_differences(release.expected["replies"][group], deployment.before_jobs.replies[group]) == []


# Queued jobs


def test_queued_jobs_finish(deployment, release):
    assert len(deployment.before_jobs.jobs) == len(release.expected["queued_jobs"])
    assert deployment.failed_jobs == []


@pytest.mark.parametrize("kind", ["clean", "grade", "report", "trial", "rank checks", "lti roster"])
def test_job_result_matches_the_release(deployment, release, kind):
    expected = release.expected["job_replies"][kind]
    assert find_differences(expected, deployment.fetch_replies(release.inputs["tokens"], expected)) == []


def test_precision_job_updates_reviewer_records(deployment, release):
    """The API does not expose these values, so they are looked up in every column of the app's tables."""
    tables = [rows for name, rows in deployment.dump_tables().items() if name.startswith("reviews_") and rows]
    columns = [[row[column] for row in rows] for rows in tables for column in rows[0]]
    float_columns = [sorted(values) for values in columns if all(isinstance(value, float) for value in values)]
    assert pytest.approx(release.expected["precision"], abs=1e-6) in float_columns


def test_mail_job_sends_a_working_link(deployment, release, client):
    assert sorted(mail.to for mail in deployment.mailbox.received) == release.expected["mail_recipients"]
    [link] = find_links(deployment.mailbox.received[0])
    assert reset_password(client, link) == get_email("goran")


def test_lti_scores_job_sends_the_published_grades(deployment, release):
    assert deployment.platform.get_scores_by_user() == release.expected["lti_scores"]


def test_lti_jobs_sign_with_the_released_key(deployment, release):
    [key] = jwt.PyJWKSet.from_dict(release.expected["jwks"]).keys
    options = {"verify_exp": False, "verify_iat": False, "verify_nbf": False}  # this process has the real clock
    audience = f"{deployment.platform.url}/lti/token"
    claims = [
        jwt.decode(assertion, key, ["RS256"], audience=audience, options=options)
        for assertion in deployment.platform.client_assertions
    ]
    assert {claim["sub"] for claim in claims} == {CLIENT_ID}


# Authentication. Tests that change a credential each use a different account, so that they can run in any order.


def test_password_signs_in(release, client):
    client.sign_in(get_email("chen"), release.inputs["password"])
    assert client.get_login() == get_email("chen")


@pytest.mark.parametrize("code_type", ["totp", "recovery_code", "used_recovery_code"])
def test_second_factor_is_verified(deployment, release, client, code_type):
    page = client.sign_in(get_email("instructor"), release.inputs["password"])
    assert client.get_login() is None
    two_factor = release.inputs["two_factor"]
    code, expected_login = {
        "totp": (pyotp.TOTP(two_factor["secret"]).at(int(deployment.get_time())), get_email("instructor")),
        "recovery_code": (two_factor["recovery_codes"][0], get_email("instructor")),
        "used_recovery_code": (two_factor["used_code"], None),
    }[code_type]
    client.submit_form(page, code=code)
    assert client.get_login() == expected_login


def test_sessions_stay_signed_in(deployment, release):
    cookies_by_user = release.inputs["cookies"]
    logins = [Client(deployment, cookies=cookies).get_login() for cookies in cookies_by_user.values()]
    assert logins == [get_email(user) for user in cookies_by_user]


def test_rate_limit_persists_except_for_a_known_browser(deployment, release, client):
    credentials = get_email("emile"), release.inputs["password"]
    assert client.sign_in(*credentials).status_code == 429
    known_browser = Client(deployment, cookies={"known": release.inputs["cookies"]["emile"]["known"]})
    known_browser.sign_in(*credentials)
    assert known_browser.get_login() == get_email("emile")


def test_single_sign_on_finds_the_linked_account(deployment, client):
    deployment.platform.sign_in_with_oidc(client, "hana")  # no email claim, so only the stored subject can match
    assert client.get_login() == get_email("hana")


def test_lti_login_that_the_release_started_signs_in(deployment, release):
    launch = release.inputs["lti_launch"]
    client = Client(deployment, cookies=launch["cookies"])
    page = deployment.platform.finish_launch(client, "launcher", **launch["request"])
    assert client.get_login() == release.inputs["lti_login"]
    assert page.url == f"{deployment.url}/courses/{release.inputs['course_id']}/"


def test_jwks_matches_the_release(release, client):
    assert find_differences(release.expected["jwks"], client.get("/lti/jwks.json").json()) == []


# Links and signed values that the release issued


def reset_password(client, link):
    """Return the login of the account that `link` signs in to."""
    client.submit_form(client.get(link), new_password1="a new pässword", new_password2="a new pässword")
    return client.get_login()


def test_password_reset_link_works(release, client):
    assert reset_password(client, release.inputs["links"]["password_reset"]) == get_email("farida")


@pytest.mark.parametrize(("link_name", "user"), [("invitation", "invited"), ("join", "visitor")])
def test_mailed_link_proves_the_email(release, client, link_name, user):
    """With an invalid signature, the page offers to send another link and has no password field."""
    form = find_form(client.get(release.inputs["links"][link_name]), "password")
    assert get_email(user) in form.xpath(".//input/@value")


def test_opt_out_link_works(release, client):
    link = release.inputs["links"]["opt_out"]
    assert client.post(link).status_code == 200
    assert client.post(re.sub(r"/$", "x/", link)).status_code == 404


def test_calendar_feed_matches_the_release(release, client):
    assert parse_calendar(client.get(release.inputs["links"]["calendar"])) == release.expected["calendar"]


def test_lti_registration_link_works(deployment, release, client):
    query = {"openid_configuration": f"{deployment.platform.url}/.well-known/openid-configuration"}
    page = client.get(release.inputs["links"]["lti_registration"], params=query)
    assert page.status_code == 200
    assert "Second LMS" in page.text


@pytest.mark.parametrize("draft_index", [0, 1], ids=["submission", "review"])
def test_draft_is_restored_and_its_ticket_still_saves(deployment, release, client, draft_index):
    draft, author = (
        release.inputs["drafts"][draft_index],
        Client(deployment, cookies=release.inputs["cookies"]["amara"]),
    )
    page = author.get(draft["path"])
    assert draft["text"] in page.text
    assert [key for key in draft["storage_keys"] if key not in page.text] == []  # keys of the browser's localStorage
    assert client.post("/drafts/", draft["form"] | {draft["field"]: "Réécrit après coup"}).status_code == 200
    assert "Réécrit après coup" in author.get(draft["path"]).text


def test_team_preview_signature_is_accepted(deployment, release):
    """An invalid signature gives 400. The key's other half is a version token, which an upgrade may expire (409)."""
    instructor = Client(deployment, token=release.inputs["tokens"]["instructor"])
    preview = release.inputs["team_preview"]
    response = instructor.send_request("POST", f"/api/v1/{preview['path']}", json=preview["body"])
    assert response.status_code in (204, 409)


def test_repeated_api_request_creates_no_second_course(deployment, release):
    instructor = Client(deployment, token=release.inputs["tokens"]["instructor"])
    course = instructor.call_api("POST", "courses/", **release.inputs["idempotent_request"])
    assert course["id"] == release.inputs["course_id"]


def test_resubmitted_form_creates_no_second_course(deployment, release):
    instructor, request = (
        Client(deployment, cookies=release.inputs["cookies"]["instructor"]),
        release.inputs["course_form"],
    )
    response = instructor.post("/courses/new/", request["form"], allow_redirects=False)
    assert response.headers["Location"] == request["location"]
