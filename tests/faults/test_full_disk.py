"""A real server whose data and temporary directories are on a file system that fills up."""

import random

import pytest
import requests

from tests.faults.tmpfs import fill_tmpfs, mount_tmpfs
from tests.faults.visitor import fields_of
from tests.services import wait_for
from tests.system.server import Server

TEXT = "A proof that exists only in this form, and that is long enough for the error page to show it again."


@pytest.mark.slow
def test_full_disk_keeps_reads_and_form_text_and_recovers(tmp_path):
    disk = tmp_path / "disk"
    settings = {"FAIRMARK_DATA_DIR": str(disk / "data"), "TMPDIR": str(disk), "FAIRMARK_METRICS_TOKEN": "invented"}
    with mount_tmpfs(disk) as is_mounted, Server(tmp_path, DATABASE_URL="", **settings) as server:
        if not is_mounted:
            pytest.skip("mounting a tmpfs needs root")
        demo, session = server.demo(4), requests.Session()
        session.trust_env = False
        student, assignment_ids = demo["students"][0], demo["assignments"]
        sign_in_url = f"{server.start().url}/sign-in/"
        credentials = {"username": student["login"], "password": student["password"]}
        session.post(sign_in_url, fields_of(session.get(sign_in_url), "password") | credentials)
        submit_url = f"{server.url}/assignments/{assignment_ids['submitting']}/submit/"
        form = fields_of(session.get(submit_url), "text") | {"text": [TEXT]}
        review_id = server.call(student, f"assignments/{assignment_ids['reviewing']}/next-review/", {})["id"]
        files = {"uploads": ("data.txt", random.Random(1).randbytes(1_500_000).hex(" "))}
        wait_for(lambda: not server.failing())

        with fill_tmpfs(disk):
            for path in ("/", "/healthz", f"/reviews/{review_id}/", f"/assignments/{assignment_ids['published']}/"):
                assert session.get(server.url + path).status_code == 200, path
            assert server.call(demo["instructor"], "courses/")["results"]  # the token's first use is a write
            assert b'route="health",status="200"' in server.fetch("/metrics", Authorization="Bearer invented")
            response = session.post(submit_url, form, files=files)
            assert (response.status_code, fields_of(response, "text")) == (503, form)
            assert "storage" in server.failing()

        assert session.post(submit_url, form, files=files, allow_redirects=False).status_code == 302
        run = server.call(demo["instructor"], f"assignments/{assignment_ids['grading']}/runs/", {})
        assert server.wait_for_run(demo["instructor"], run)["state"] == "done"
        wait_for(lambda: not server.failing())
        assert "process stopped" not in server.printed
