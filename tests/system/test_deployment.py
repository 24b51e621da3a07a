"""Several hosts on real services, and what happens when those fail."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.error import HTTPError

import pytest

from tests.services import S3, Postgres, Redis, sql, wait_for
from tests.system.pages import fill, press, sees, sign_in
from tests.system.server import Server

KEY = "an invented key, long enough for the checks: 0123456789"
ESSAY = "A proof that took all night, and that exists nowhere but in this form.\nIt has a second line as well."
ENDLESS_GRADING = {
    "extended.py": 'JOB_HANDLERS |= {"grade": "endless.grade"}',
    "endless.py": "def grade(**_): __import__('threading').Event().wait()",
}
HURRIED_SWEEPS = {"extended.py": 'for _entry in CELERY_BEAT_SCHEDULE.values(): _entry["schedule"] /= 5'}


def test_long_grading_holds_up_neither_mail_nor_cleaning(tmp_path):
    with Server(tmp_path, DATABASE_URL="").extend(ENDLESS_GRADING) as server:
        server.launch("serve", "--only=worker", "--only=grader").await_database().shell("""
            import time
            from uuid import uuid4
            from fairmark.jobs.models import Job
            from fairmark.jobs.services import job_enqueue

            def reach(count, **which):
                for _ in range(600):
                    if Job.objects.filter(**which).count() == count:
                        return
                    time.sleep(0.1)
                raise SystemExit(f"Never {count} of {which}")

            for _ in range(20):
                job_enqueue("grade")
            reach(2, kind="grade", state="running")
            quick = [job_enqueue("mail").pk, job_enqueue("clean", copy_id=str(uuid4())).pk]
            reach(0, pk__in=quick, state__in=["queued", "running", "failed"])
            reach(18, kind="grade", state="queued")
        """)


def test_site_behind_tls_passes_djangos_checks(tmp_path):
    server = Server(tmp_path, FAIRMARK_URL="https://grades.uni.example")
    answers = server.shell("""
        from django.core.management import call_command
        from django.test import Client
        call_command("check", "--deploy", "--fail-level", "WARNING")
        plain = Client(headers={"Host": "localhost"}).get("/")
        proxied = Client(headers={"Host": "grades.uni.example", "X-Forwarded-Proto": "https"}).get("/")
        print(plain.url, proxied.status_code, proxied["Strict-Transport-Security"])
    """)
    assert "no issues" in answers
    assert answers.splitlines()[-1] == "https://grades.uni.example/ 302 max-age=31536000; includeSubDomains"


def test_hosts_share_nothing_but_the_services_and_outlast_their_failures(tmp_path, new_page):
    with Postgres() as postgres, Redis() as redis, S3() as s3, ExitStack() as hosts:
        shared = {"DATABASE_URL": postgres.url, "REDIS_URL": redis.url, "FAIRMARK_SECRET_KEY": KEY, **s3.settings}
        shared |= {"FAIRMARK_METRICS_TOKEN": "invented", "FAIRMARK_LOG_LEVEL": "info", "FAIRMARK_WEB_PROCESSES": "2"}

        def host(name, *roles, **settings):
            server = hosts.enter_context(Server(tmp_path / name, **shared | settings).extend(HURRIED_SWEEPS))
            return server.launch("serve", "--port", "0", *(f"--only={role}" for role in roles))

        # All at once on an empty database, and with two schedulers.
        web, other = host("web", "web", "scheduler"), host("other", "web")
        back = host("back", "worker", "grader", "scheduler")
        web.await_web(), other.await_web()
        demo = back.demo(4)
        staff, student, ids = demo["instructor"], demo["students"][0], demo["assignments"]
        wait_for(lambda: not web.failing())

        # Counts are added up over the host's processes.
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda _: other.call(staff, f"assignments/{ids['reviewing']}/reviews/"), range(40)))
        metrics = other.fetch("/metrics", Authorization="Bearer invented").decode()
        assert re.search(r'fairmark_requests_total{route="api-[\w-]+",status="200"} 40.0', metrics)
        assert 'fairmark_processes{role="scheduler"} 2.0' in metrics

        # The database goes away under a student who is handing in.
        page = new_page(phone=True).context.new_page()  # one that may log a 503 without failing the test
        page.on("dialog", lambda question: question.accept())  # whether to try, when a draft has just failed to save
        sign_in(page, f"{web.url}/assignments/{ids['submitting']}/submit/", student)
        proof = {"name": "proof.txt", "mimeType": "text/plain", "buffer": b"By induction."}
        fill(page, "Your text", ESSAY)
        page.get_by_label("Attach files").set_input_files(proof)
        postgres.kill()
        press(page, "Hand in")
        sees(page, "Please try again in a moment")
        assert page.get_by_label("Your text").input_value() == ESSAY
        with pytest.raises(HTTPError, match="503"):
            other.call(student, f"assignments/{ids['reviewing']}/next-review/", {})
        postgres.start()

        # Then the broker, which the student never notices.
        redis.kill()
        press(page, "Hand in")
        sees(page, "Your work is in")
        assert "broker" in web.failing()
        sql(postgres.url, f"UPDATE courses_assignment SET reviews_close_at = now() WHERE id = '{ids['reviewing']}'")
        redis.start()
        wait_for(lambda: not sql(postgres.url, "SELECT 1 FROM submissions_copy WHERE job_id IS NOT NULL"))
        runs = f"SELECT finished_at IS NOT NULL FROM grading_run WHERE assignment_id = '{ids['reviewing']}'"
        wait_for(lambda: (True,) in sql(postgres.url, runs))
        assert sql(postgres.url, runs) == [(True,)]

        # The other host knows the student, and has the cleaned file.
        [(file, text)] = sql(
            postgres.url,
            "SELECT f.id, text FROM submissions_file f JOIN submissions_version v ON v.id = version_id "
            "WHERE name = 'proof.txt'",
        )
        link = f"{other.url}/assignments/{ids['submitting']}/files/{file}/copy/"
        assert (page.request.get(link).body(), text) == (b"By induction.", ESSAY)
        assert not list(tmp_path.glob("*/data/uploads")) + list(tmp_path.glob("*/data/*-key"))

        stray = host("stray", "scheduler", FAIRMARK_SECRET_KEY="")
        wait_for(lambda: "hosts" in web.failing())
        stray.stop()
        s3.kill()
        assert page.request.get(link).status == 503
        assert "storage" in web.failing()

    for server in (web, other, back):
        assert "Traceback" not in server.printed
        assert not any(secret in server.printed for secret in (student["login"], student["token"], "all night", KEY))
    entries = [json.loads(line) for line in web.printed.splitlines() if line.startswith("{")]
    assert any((entry.get("route"), entry.get("status")) == ("submit", 503) for entry in entries)
