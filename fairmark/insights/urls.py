from django.urls import path

from fairmark.insights.views import report, trial

_quality = "assignments/<uuid:assignment_id>/quality"

pages = [
    path(f"{_quality}/", report.accuracy, name="quality"),
    path(f"{_quality}/reviewers/", report.reviewers, name="quality-reviewers"),
    path(f"{_quality}/flags/", report.flags, name="quality-flags"),
    path(f"{_quality}/check/", report.start, name="quality-start"),
    path(f"{_quality}/progress/", report.progress, name="quality-progress"),
    path(f"{_quality}/staleness/", report.staleness, name="quality-staleness"),
    path(f"{_quality}/what-if/", trial.what_if, name="what-if"),
    path(f"{_quality}/what-if/progress/", trial.progress, name="what-if-progress"),
    path(f"{_quality}/what-if/apply/", trial.apply, name="what-if-apply"),
]
