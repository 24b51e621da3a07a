from django.urls import path

from fairmark.grading.views import curve, gradebook, grades, publish, runs

_assignment = "assignments/<uuid:assignment_id>"

pages = [
    path(f"{_assignment}/runs/", runs.start, name="run-start"),
    path(f"{_assignment}/runs/progress/", runs.progress, name="run-progress"),
    path(f"{_assignment}/grades/", grades.grades, name="grades"),
    path("courses/<uuid:course_id>/gradebook/", gradebook.gradebook, name="gradebook"),
    path("courses/<uuid:course_id>/gradebook.csv", gradebook.gradebook_csv, name="gradebook-csv"),
    path(f"{_assignment}/grades/letters/", curve.letters, name="letters"),
    path(f"{_assignment}/grades/scale/", curve.final_scale, name="final-scale"),
    path(f"{_assignment}/grades/anchors/", curve.anchor_add, name="anchor-add"),
    path(f"{_assignment}/grades/anchors/<int:anchor_id>/remove/", curve.anchor_remove, name="anchor-remove"),
    path(f"{_assignment}/grades/<int:student_id>/anchor/", grades.anchor_student, name="anchor-student"),
    path(f"{_assignment}/grades/<int:student_id>/", publish.ruling, name="ruling"),
    path(f"{_assignment}/publish/", publish.preview, name="publish"),
    path(f"{_assignment}/publish/missing/", publish.rule_missing, name="rule-missing"),
    path(f"{_assignment}/publish/shift/", publish.shift, name="shift"),
    path(f"{_assignment}/grades.csv", publish.draft_csv, name="draft-csv"),
    path(f"{_assignment}/published.csv", publish.published_csv, name="published-csv"),
]
