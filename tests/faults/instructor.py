"""Taking a class through one assignment, from setting it to reading its grades."""

import csv
import io
import random
import time
from concurrent.futures import ThreadPoolExecutor

from tests.faults.student import REVIEWS, Student
from tests.faults.visitor import PATIENCE_SECONDS, Visitor

AT_ONCE = 2  # students, in each assignment
ATTACHING = 5  # one student in so many attaches a file


class Instructor(Visitor):
    def teach(self, course, *, method):
        self.size, self.id = len(course["students"]), self.set_assignment(course["course"], method)
        self.page = f"/assignments/{self.id}/"
        students = [
            Student(self.site, self.ledger, person, random.Random(self.rng.random()), self.id)
            for person in course["students"]
        ]
        with ThreadPoolExecutor(AT_ONCE) as pool:
            list(pool.map(lambda one: one.write(attaches=students.index(one) % ATTACHING == 0), students))
            self.press(f"{self.page}move-on/", {"phase": ["submitting"]})
            list(pool.map(Student.review, students[::2]))
            self.call(f"assignments/{self.id}/runs/", {}, expect=(201,))  # an early look, computed under the reviewers
            list(pool.map(Student.review, students[1::2]))
            self.press(f"{self.page}move-on/", {"phase": ["reviewing"]})
            self._publish()
            list(pool.map(Student.read_grade, students))

    def set_assignment(self, course, method):
        path = f"/courses/{course}/assignments/new/"
        chosen = {"title": ["Induction"], "method": [method], "reviews_due": [str(REVIEWS)]}
        assignment = self.post(path, self.form(path, having="title") | chosen).headers["Location"].split("/")[2]
        self.ledger.assignments[assignment] = method
        return assignment

    def _publish(self):
        path, ends = f"{self.page}publish/", time.monotonic() + 2 * PATIENCE_SECONDS
        while time.monotonic() < ends:
            self._require_whole(self.call(f"assignments/{self.id}/grades.csv", expect=(200, 409), is_polling=True))
            page = self.get(path, is_polling=True)
            if "These grades are published" in page.text:
                self.ledger.published.append(self.id)
                return self._require_whole(self.get(f"{self.page}published.csv"))
            if "runs/progress/" in page.text:
                time.sleep(1)
            elif "out of date" in page.text:
                self.press(f"{self.page}runs/")
            else:
                self.post(path, self.form(path, having="key"))
        raise AssertionError("The grades could not be published")

    def _require_whole(self, answer):
        if answer.ok and (rows := len(list(csv.DictReader(io.StringIO(answer.text))))) != self.size:
            self.ledger.problems.append(f"Half visible: a download of grades had {rows} rows")
