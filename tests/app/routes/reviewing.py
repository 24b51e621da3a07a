from tests.app.routes import ALWAYS, FROM_REVIEWING, OWNER, REVIEWING, STAFF, STUDENTS, Rule

REVIEW = {"comment": "Good", "grade": 5, **{f"grade_{n}": 5 for n in (1, 2, 3)}, **{f"place_{n}": 1 for n in (1, 2, 3)}}
RULES = {
    "review-start": Rule(STUDENTS, writes=None),
    "review": Rule(OWNER, REVIEW, REVIEWING, refusal=404),
    "review-decline": Rule(OWNER, {"reason": "Broken"}, REVIEWING, refusal=404),
    "samples": Rule(STAFF, {"text": "Another", "grade": 5, "reasons": "Why"}, ALWAYS),
    "sample": Rule(STAFF, {"grade": 6, "reasons": "Why"}, ALWAYS),
    "sample-remove": Rule(STAFF, writes=ALWAYS),
    "sample-file": Rule(STUDENTS | STAFF, students_from=FROM_REVIEWING),
    "practise": Rule(STUDENTS, {"grade": 5, "comment": "Fine"}, REVIEWING, students_from=FROM_REVIEWING),
}
