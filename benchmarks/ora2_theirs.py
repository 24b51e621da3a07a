"""ORA2's side. It calls the peer API alone, without the XBlock and the workflow updates that Open edX adds to it."""

import django
import environ
from django.conf import settings
from django.core.management import call_command

from benchmarks.ora2_side import serve

settings.configure(
    DATABASES={"default": environ.Env().db_url() | {"CONN_MAX_AGE": None}},
    # Quicker than the memcached that it has in production, and nothing ever leaves it.
    CACHES={
        "default": {
            "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
            "TIMEOUT": None,
            "OPTIONS": {"MAX_ENTRIES": 10**7},
        }
    },
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "submissions", "openassessment.assessment"],
    DEFAULT_AUTO_FIELD="django.db.models.AutoField",
    FEATURES={},
    TIME_ZONE="UTC",
)
django.setup()

from openassessment.assessment.api import peer  # noqa: E402
from submissions import api as submissions  # noqa: E402


class Theirs:
    def prepare(self, students, criteria, levels, reviews, essay):
        call_command("migrate", verbosity=0)
        self.essay, self.reviews = essay, reviews
        options = [
            {"order_num": points, "name": str(points), "label": f"Level {points}", "explanation": "", "points": points}
            for points in range(levels)
        ]
        self.rubric = {
            "prompts": [{"description": "Binary search"}],
            "criteria": [
                {"order_num": part, "name": str(part), "label": f"Part {part}", "prompt": "Part", "options": options}
                for part in range(criteria)
            ],
        }
        item = {"course_id": "benchmark", "item_id": "binary-search", "item_type": "openassessment"}
        self.work = [
            submissions.create_submission(item | {"student_id": str(student)}, {"text": essay})["uuid"]
            for student in range(students)
        ]
        for work in self.work:
            peer.on_start(work)
            submissions.get_submission(work)  # fills the cache

    def next_review(self, student):
        assert peer.get_submission_to_assess(self.work[student], self.reviews)["answer"]["text"] == self.essay

    def save_review(self, student, points, feedback):
        chosen = {str(part): str(given) for part, given in enumerate(points)}
        peer.create_assessment(self.work[student], str(student), chosen, {}, feedback, self.rubric, self.reviews)

    def grade(self):
        graded = 0
        for work in self.work:
            if score := peer.get_score(work, {"must_grade": self.reviews, "must_be_graded_by": self.reviews}, {}):
                submissions.set_score(work, score["points_earned"], score["points_possible"])
                graded += 1
        return graded


serve(Theirs())
