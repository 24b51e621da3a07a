"""Run a whole assignment in a demo course, through the API. It needs only Python.

fairmark demo --students 8 --json > demo.json
python whole_assignment.py http://127.0.0.1:8000 demo.json
"""

import json
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

site, demo = sys.argv[1], json.loads(Path(sys.argv[2]).read_text())
teacher, students = demo["instructor"], demo["students"]


def call(person, method, path, body=None):
    headers = {"Authorization": f"Bearer {person['token']}", "Content-Type": "application/json"}
    request = Request(f"{site}/api/v1/{path}", body and json.dumps(body).encode(), headers, method=method)
    try:
        with urlopen(request) as response:
            text = response.read().decode("utf-8-sig")
    except HTTPError as error:
        sys.exit(f"{method} {path}: {json.load(error)['detail']}")
    return text if path.endswith(".csv") else json.loads(text or "null")


def in_days(days):
    return (datetime.now(UTC) + timedelta(days=days)).isoformat()


# The instructor sets it up.
dates = {"submissions_close_at": in_days(7), "reviews_close_at": in_days(11)}
settings = {"title": "Primes", "instructions": "List five primes.", "reviews_due": 3, **dates}
assignment = call(teacher, "POST", f"courses/{demo['course']}/assignments/", settings)
here = f"assignments/{assignment['id']}"
rubric = call(teacher, "PUT", f"{here}/rubric/", {"criteria": [{"title": "Primes listed", "top": 5}]})
criterion = rubric["criteria"][0]["id"]

# Students hand in, all but the last.
for number, student in enumerate(students[:-1]):
    primes = ["2", "3", "5", "7", "11"][: 1 + number % 5]
    call(student, "POST", f"{here}/submission/", {"text": " ".join(primes)})
call(teacher, "POST", f"{here}/end-phase/", {"phase": "submitting"})

# Each reviews until nothing more is due.
for student in students:
    while review := call(student, "POST", f"{here}/next-review/"):
        scores = [{"criterion": criterion, "points": len(review["submission"]["text"].split())}]
        call(student, "POST", f"reviews/{review['id']}/submit/", {"scores": scores, "comment": "I counted them."})

# Staff grade one submission themselves, and decide about the missing one.
work = call(teacher, "GET", f"{here}/submissions/")["results"][0]
call(teacher, "PUT", f"{here}/submissions/{work['id']}/staff-grade/", {"grade": 2, "comment": "One of five."})
call(teacher, "POST", f"{here}/rulings/missing/", {"kind": "excused"})
call(teacher, "POST", f"{here}/end-phase/", {"phase": "reviewing"})

# Compute the grades, curve them, and publish what was previewed.
run = call(teacher, "POST", f"{here}/runs/")
while run["state"] in ("queued", "running"):
    time.sleep(0.5)
    run = call(teacher, "GET", f"runs/{run['id']}/")
call(teacher, "PATCH", f"{here}/curve/", {"top": 100, "letters": "A 85, B 70, C 50, F 0"})
call(teacher, "POST", f"{here}/curve/anchors/", {"crowd_grade": 5, "final_grade": 60})
preview = call(teacher, "GET", f"{here}/publications/preview/")
call(teacher, "POST", f"{here}/publications/", {"key": preview["key"]})

# A student appeals, and the instructor answers.
if not call(students[0], "GET", f"{here}/results/")["obstacle_to_appeal"]:
    call(students[0], "POST", f"{here}/appeals/", {"reason": "2 is the only even prime. That deserves more."})
for appeal in call(teacher, "GET", f"{here}/appeals/?needs_staff=true")["results"]:
    call(teacher, "POST", f"{here}/appeals/{appeal['id']}/answer/", {"answer": "Granted.", "new_grade": 3})

print(call(teacher, "GET", f"{here}/published.csv"), end="")
