from fairmark.rubrics.design import design_of
from tests.app.routes import ALWAYS, EVERYONE, INSTRUCTOR, SIGNED_IN, Rule

RULES = {
    "rubric": Rule(INSTRUCTOR, {"stamp": "rubric_stamp", "staff_notes": "Look for the base case"}, ALWAYS),
    # Without the ticket from a student's own page, neither changes anything. test_drafts.py has the rest.
    "draft-save": Rule(EVERYONE, {"comment": "Forged"}),
    "draft-discard": Rule(SIGNED_IN),
}


def furnish(cohort, world, phase):
    world["rubric_stamp"] = design_of(cohort.assignment.rubric).stamp
