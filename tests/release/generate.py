"""Create a release's fixtures: python -m tests.release.generate FAIRMARK_COMMAND OUTPUT_DIRECTORY"""

import json
import re
import shutil
import sys
import tarfile
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.release import migration_operations
from tests.release.client import Client
from tests.release.deployment import Deployment, Release
from tests.release.replies import parse_calendar
from tests.release.scenario import STUDENTS, Scenario

START_TIME = "2026-11-02T09:00:00+00:00"
NOTICE = "Every person here is invented. Every key, password, token and cookie is test-only."
COURSE_PATHS = ["", "people/", "join-requests/", "bars/", "assignments/", "gradebook/", "gradebook.csv"]
COURSE_PATHS += [f"gradebook/{lms}.csv" for lms in ("canvas", "moodle", "blackboard", "d2l")]
STAFF_PATHS = ["", "rubric/", "overview/", "students/", "extensions/", "teams/", "submissions/", "runs/", "teams.csv"]
GRADING_PATHS = ["reviews/", "reviews.csv", "checks/", "grades/", "grades.csv", "what-if/"]
PUBLISHED_PATHS = ["history/", "samples/", "curve/", "rulings/", "publications/", "appeals/", "published.csv"]
PUBLISHED_PATHS += ["grades/?published=true", "quality/", "quality/reviewers/", "quality/flags/", "what-if/moves/"]
STUDENT_PATHS = ["", "submission/", "standing/", "team/"]


def build_requests(user, prefix, paths):
    return [f"{user} GET {prefix}/{path}" for path in paths]


def list_api_requests(scenario):
    course, assignments = scenario.course, scenario.assignments
    essay = assignments["essay"]
    requests = [f"{user} GET {path}" for user in scenario.inputs["tokens"] for path in ("me/", "courses/")]
    requests += build_requests("instructor", course, COURSE_PATHS)
    requests += build_requests("instructor", essay, GRADING_PATHS + PUBLISHED_PATHS)
    requests += build_requests("instructor", assignments["project"], GRADING_PATHS)
    requests += build_requests("assistant", essay, ["", "overview/", "checks/", "grades/", "appeals/", "curve/"])
    requests += [f"read_only PUT {course}/archive/", f"course_scoped GET {course}/", f"amara GET {essay}/grades/"]
    requests += [f"amara GET reviews/{scenario.open_review_id}/", f"dimitra GET {assignments['lab']}/team/"]
    requests += build_requests("amara", essay, ["rubric/", "samples/", "self-assessment/"])
    requests += [f"{user} GET {essay}/results/" for user in STUDENTS]
    for assignment in assignments.values():
        requests += build_requests("instructor", assignment, STAFF_PATHS)
        requests += build_requests("amara", assignment, STUDENT_PATHS)
    for submission in scenario.clients["instructor"].list_results(f"{essay}/submissions/"):
        requests.append(f"instructor GET {essay}/submissions/{submission['id']}/")
    return requests


def list_file_requests(scenario, user, assignment):
    """Request the original and the reviewers' copy of each file that `user` has submitted."""
    submission = scenario.clients[user].call_api("GET", f"{assignment}/submission/")
    file_ids = [file["id"] for file in submission["files"]]
    return [f"{user} GET {assignment}/files/{file_id}/{suffix}" for file_id in file_ids for suffix in ("", "copy/")]


def list_job_requests(scenario):
    """Return the requests that show each job's result, by job kind."""
    project, quiz = scenario.assignments["project"], scenario.assignments["quiz"]
    return {
        "clean": list_file_requests(scenario, "bjorn", scenario.assignments["lab"]),
        "grade": build_requests("instructor", quiz, ["grades/", "grades.csv"]),
        "report": build_requests("instructor", project, ["quality/", "quality/reviewers/", "quality/flags/"]),
        "trial": build_requests("instructor", project, ["what-if/", "what-if/moves/"]),
        "rank checks": [f"instructor POST {project}/checks/next/"],
        "lti roster": [f"instructor GET {scenario.course}/people/"],
    }


def record_expected_values(deployment, release, scenario):
    """Open the archived data directory with the release, as the tests do with the current code."""
    tokens, essay = release.inputs["tokens"], scenario.assignments["essay"]
    deployment.extract_data_directory(release)
    deployment.platform.members = release.inputs["lms_members"]
    deployment.start_web()
    scenario.clients = {user: Client(deployment, token=token) for user, token in tokens.items()}
    review_request = scenario.commented_files[0].partition("lines/")[0]
    requests = {
        "api": list_api_requests(scenario),
        "files": [
            f"instructor GET {essay}/files/1/",  # belongs to a version that was replaced
            f"instructor GET {scenario.assignments['lab']}/samples/2/file/",
            *list_file_requests(scenario, "amara", essay),
            *list_file_requests(scenario, "bjorn", essay),
            *(f"{review_request}files/{index}/" for index in range(1, 9)),
        ],
        "line_comments": [review_request, f"{review_request}comments/", *scenario.commented_files],
    }
    expected = {
        "replies": {group: deployment.fetch_replies(tokens, items) for group, items in requests.items()},
        "jwks": Client(deployment).get("/lti/jwks.json").json(),
        "calendar": parse_calendar(Client(deployment).get(release.inputs["links"]["calendar"])),
        "queued_jobs": sorted(job["kind"] for job in deployment.list_unfinished_jobs()),
    }
    for request in scenario.commented_files:
        del expected["replies"]["line_comments"][request]["body"]["note"]  # a translated sentence, not stored data

    deployment.start_roles("worker", "grader", "scheduler")
    assert deployment.wait_for_jobs() == []
    job_replies = {kind: deployment.fetch_replies(tokens, items) for kind, items in list_job_requests(scenario).items()}
    for reply in job_replies["report"].values():
        reply["body"].pop("finished_at", None)
    return expected | {
        "job_replies": job_replies,
        "mail_recipients": sorted(mail.to for mail in deployment.mailbox.received),
        "lti_scores": deployment.platform.get_scores_by_user(),
        "precision": sorted(row["edge"] for row in deployment.dump_tables()["reviews_reviewerrecord"]),
    }


def describe_released_migrations(deployment):
    script = f"{Path(migration_operations.__file__).read_text()}\nprint(json.dumps(describe_migrations()))"
    return json.loads(deployment.run_command("manage", "shell", "--no-imports", "-c", script).stdout)


def archive_data_directory(data_directory, archive_path):
    def remove_owner(member):
        return member.replace(uid=0, gid=0, uname="", gname="", deep=False)

    with tarfile.open(archive_path, "w:xz") as archive:
        archive.add(data_directory, ".", filter=remove_owner)


def write_json(path, value):
    """Indent `value`, except that each HTTP reply takes one line."""

    def compact_reply(match):
        return match[1] + json.dumps(json.loads(match[2]), ensure_ascii=False)

    text = json.dumps(value, ensure_ascii=False, indent=1)
    text = re.sub(r'^(   "\w+ [A-Z]+ \S+": )(\{$.*?^   \})', compact_reply, text, flags=re.MULTILINE | re.DOTALL)
    path.write_text(f"{text}\n", encoding="utf-8")


def generate_fixtures(command, output_directory, work_directory):
    release = Release(work_directory / "output")
    for name in ("output", "original", "reopened"):
        (work_directory / name).mkdir()
    with Deployment(work_directory / "original", START_TIME, command=command) as deployment:
        scenario = Scenario(deployment)
        scenario.populate_site()
        deployment.run_command("backup", release.backup_path)
        archive_data_directory(deployment.data_directory, release.data_archive_path)
        # One minute later: the TOTP step has advanced, and the rate limit and the LTI login have not expired.
        reopen_time = datetime.fromtimestamp(int(deployment.get_time()) + 60, UTC).isoformat()
        write_json(release.directory / "inputs.json", {"notice": NOTICE, "reopen_time": reopen_time} | scenario.inputs)
        write_json(release.directory / "migrations.json", describe_released_migrations(deployment))
    with Deployment(work_directory / "reopened", reopen_time, command=command) as deployment:
        expected = record_expected_values(deployment, release, scenario)
        write_json(release.directory / "expected.json", {"notice": NOTICE} | expected)
    shutil.copytree(release.directory, output_directory, copy_function=shutil.copyfile)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    command, output_directory = (Path(argument).absolute() for argument in sys.argv[1:])
    if output_directory.exists():
        sys.exit(f"{output_directory} exists, and a release's fixtures are never regenerated.")
    with TemporaryDirectory() as work_directory:
        generate_fixtures(command, output_directory, Path(work_directory))
