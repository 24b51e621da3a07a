import errno
import json
import logging

import lxml.html
import pytest
from django.core.files.uploadhandler import TemporaryFileUploadHandler
from django.db import IntegrityError, OperationalError, connection, transaction
from django.test import Client
from django.urls import reverse

from fairmark.accounts.models import User
from fairmark.operations.logs import JsonFormatter
from fairmark.submissions.models import Version
from tests.app.cohort import api, browser, make_user, upload, words

ESSAY = '\nMy proof <b>of</b> the "hidden" lemma,\r\nwhich took all night and which I have nowhere else but here.'


def patient(client):
    client.raise_request_exception = False
    return client


def database_down(error=OperationalError):
    def fail(*_):
        raise error("Ada has 3.5")

    return connection.execute_wrapper(fail)


def offered_again(response):
    assert (response.status_code, response["Retry-After"]) == (503, "5")
    assert "try again" in words(response)
    return {field.name: field.value for field in lxml.html.fromstring(response.text).xpath("//input[@type='hidden']")}


@pytest.fixture
def log(caplog):
    caplog.handler.setFormatter(JsonFormatter())
    caplog.set_level(logging.INFO, "fairmark")
    return caplog


def test_typed_text_survives_a_database_that_is_down(make_cohort):
    cohort = make_cohort(1)
    client, script = patient(browser(cohort.students[0])), patient(api(cohort.students[0]))
    with database_down():
        again = offered_again(client.post(cohort.url("submit"), {"text": ESSAY}))
        assert offered_again(client.get("/")) == {}
        assert Client().get("/healthz").status_code == 503
        assert Client().get("/readyz").json()["database"] is False
        answer = script.post(cohort.url("api-next-review"))
    assert (answer.status_code, "Try again" in answer.json()["detail"]) == (503, True)
    assert client.post(cohort.url("submit"), again).status_code == 302
    assert Version.objects.get().text == ESSAY.replace("\r\n", "\n")


def test_failed_upload_asks_for_the_file_again(make_cohort, settings, tmp_path):
    cohort = make_cohort(1)
    settings.MEDIA_ROOT = tmp_path / "not a folder"
    settings.MEDIA_ROOT.touch()
    client = patient(browser(cohort.students[0]))
    response = client.post(cohort.url("submit"), {"text": ESSAY, "uploads": upload("proof.pdf")})
    assert "My proof <b>" in offered_again(response)["text"]
    assert lxml.html.fromstring(response.text).xpath("//input[@type='file'][@name='uploads'][@required]")
    assert not Version.objects.exists()
    assert client.get("/readyz").json()["storage"] is False


@pytest.mark.parametrize("failing_method", ["new_file", "receive_data_chunk", "file_complete"])
def test_full_temporary_directory_keeps_the_text(make_cohort, monkeypatch, settings, failing_method):
    def raise_disk_full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    cohort, settings.FILE_UPLOAD_MAX_MEMORY_SIZE = make_cohort(1), 0
    monkeypatch.setattr(TemporaryFileUploadHandler, failing_method, raise_disk_full)
    data = {"uploads": upload("proof.pdf"), "text": "My proof"}
    response = patient(browser(cohort.students[0])).post(cohort.url("submit"), data)
    assert offered_again(response) == {"text": "My proof"}
    assert "Choose your file again" in words(response)
    assert not Version.objects.exists()


def test_password_is_not_sent_back(db):
    with database_down():
        response = patient(Client()).post(reverse("sign-in"), {"username": "a@uni.example", "password": "hunter22"})
    assert offered_again(response) == {}
    assert "hunter22" not in response.text


def test_api_refuses_an_oversized_request_in_json(settings):
    settings.MAX_REQUEST_BYTES = 1024**2
    answer = Client().post("/api/v1/schema/", b" " * (1024**2 + 1), "application/json")
    assert (answer.status_code, answer.json()) == (413, {"detail": "A request can be 1 MB at most."})


def test_fault_in_the_code_is_not_called_an_outage(db):
    client = patient(browser(make_user("Ada Student")))
    with database_down(ZeroDivisionError):
        assert client.get("/").status_code == 500


def test_log_names_the_route_and_the_error_but_no_link_or_value(db, log):
    with database_down():
        patient(Client()).get(reverse("invitation", args=["personal-code"]) + "?q=Ada")
    failure, answer = map(json.loads, log.text.splitlines())
    assert (failure["route"], failure["errors"][0]["type"]) == ("invitation", "django.db.utils.OperationalError")
    assert any("fairmark.courses" in frame for frame in failure["errors"][0]["stack"])
    assert (answer["route"], answer["method"], answer["status"]) == ("invitation", "GET", 503)

    login = make_user("Ada Student").login
    with pytest.raises(IntegrityError) as clash, transaction.atomic():
        User.objects.create(login=login)  # PostgreSQL's message quotes the address
    logging.getLogger("fairmark.jobs").error("Failed: %s for %s", clash.value, login, exc_info=clash.value)
    logging.getLogger("celery").error("Task %(name)s raised %(exc)s", {"name": "sweep", "exc": "Ada"})
    logging.getLogger("waitress").error("Exception while serving '/calendar/personal-code.ics Ada'")
    assert "Task sweep raised" in log.text
    assert not any(secret in log.text for secret in ("personal-code", "Ada", login))


def test_metrics_need_the_token_and_work_without_the_database(db, settings):
    def scrape(token):
        return Client().get("/metrics", headers={"Authorization": f"Bearer {token}"})

    assert scrape("").status_code == 403
    settings.METRICS_TOKEN = "invented"
    assert scrape("wrong").status_code == 403
    assert 'fairmark_jobs{state="failed"} 0.0' in scrape("invented").text
    with database_down():
        assert 'fairmark_ready{check="database"} 0.0' in scrape("invented").text
