"""The API of a real server, against its own schema."""

import json
import os
import subprocess

import pytest

from tests.environments import get_executable
from tests.system.server import Server

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
EXAMPLES = os.environ.get("FUZZ_EXAMPLES", "3")  # for each operation
# These would lock the rest of the run out.
DISABLING = "^(archive-put|dropped-put|erase-post|person-delete)$"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("api")) as server:
        demo = server.demo(8)
        yield server.start(), demo


@pytest.mark.parametrize(("role", "phase"), [("instructor", "grading"), ("student", "reviewing")])
def test_schemathesis_finds_no_server_error_and_no_mismatch(site, tmp_path, role, phase):
    server, demo = site
    teacher, student, assignment = demo["instructor"], demo["students"][0], demo["assignments"][phase]

    def first(path):
        return server.call(teacher, f"assignments/{assignment}/{path}/")["results"][0]

    ids = {"course_id": demo["course"], "assignment_id": assignment, "submission_id": int(first("submissions")["id"])}
    ids["student_id"] = ids["place_id"] = first("students")["student"]["id"]
    if role == "student":
        ids["review_id"] = server.call(student, f"assignments/{assignment}/next-review/", {})["id"]
    else:
        ids |= {"review_id": first("reviews")["id"], "run_id": first("runs")["id"]}
    lines = [f'"path.{name}" = {json.dumps(value)}' for name, value in ids.items()]
    (tmp_path / "schemathesis.toml").write_text("\n".join(["[parameters]", *lines]))
    command = [
        *(get_executable("tools", "schemathesis"), "run", f"{server.url}/api/v1/schema/"),
        *("--header", f"Authorization: Bearer {(student if role == 'student' else teacher)['token']}"),
        *("--checks", CHECKS, "--phases", "fuzzing", "--max-examples", EXAMPLES, "--seed", "1"),
        *("--exclude-operation-id-regex", DISABLING, "--suppress-health-check", "all", "--generation-database", "none"),
    ]
    ended = subprocess.run(command, cwd=tmp_path, env=os.environ | {"no_proxy": "*"}, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout + ended.stderr
