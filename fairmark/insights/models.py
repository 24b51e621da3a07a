"""What the jobs found. All of it can be computed again, so only the newest is kept."""

from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils.translation import gettext_lazy as _

from fairmark.common.numbers import GRADE
from fairmark.courses.models import Assignment, Enrolment
from fairmark.grading.models import Run
from fairmark.jobs.models import Job
from fairmark.submissions.models import Submission


class Report(models.Model):
    """How good one run's grades are."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="reports")
    job = models.OneToOneField(Job, models.PROTECT, related_name="+")

    # Written with the reviewers and the flags, in one transaction.
    finished_at = models.DateTimeField(null=True)
    fingerprint = models.CharField(max_length=64, blank=True)  # see reports.report_fingerprint
    findings = models.JSONField(default=dict)  # see findings.Findings


class ReviewerRecord(models.Model):
    """One student's reviewing, from the start of the course to the report's assignment."""

    report = models.ForeignKey(Report, models.CASCADE, related_name="reviewers")
    student = models.ForeignKey(Enrolment, models.CASCADE, related_name="+")
    bias = models.FloatField(null=True)  # in points of this assignment; positive is generous
    scatter = models.FloatField(null=True)  # one over the root of the precision, so also in points
    done = models.PositiveIntegerField()
    due = models.PositiveIntegerField()
    completion = models.FloatField(null=True)  # null if nothing was due
    written = models.PositiveIntegerField()
    helpful = models.PositiveIntegerField()  # of those written, as their authors found them
    rated = models.PositiveIntegerField()
    rating = models.FloatField(null=True)  # the staff's, on average


class Flag(models.Model):
    """Something for staff to look at. Nothing that computes a grade reads it."""

    class Kind(models.TextChoices):
        DISAGREEMENT = "disagreement", _("Sharp disagreement")
        CONSTANT = "constant", _("Constant grades")
        COPYING = "copying", _("Copied comments")
        HASTE = "haste", _("Done in seconds")
        DECLINING = "declining", _("Habitual declining")
        FAVOURING = "favouring", _("Mutual favours")

    report = models.ForeignKey(Report, models.CASCADE, related_name="flags")
    kind = models.CharField(max_length=20, choices=Kind)
    subject = models.TextField()  # whom or whose work it is about
    summary = models.TextField()
    quote = models.TextField(blank=True)
    evidence = models.JSONField()  # see findings.Evidence
    more_evidence = models.PositiveIntegerField()  # how many lines were left out

    @property
    def has_several_reviewers(self) -> bool:
        return len({line["reviewer"] for line in self.evidence}) > 1


class Trial(models.Model):
    """Settings that an instructor is trying out, and what they would do to the draft grades."""

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="trials")
    instructor = models.ForeignKey(Enrolment, models.CASCADE, related_name="+")
    job = models.OneToOneField(Job, models.PROTECT, related_name="+")
    settings = models.JSONField(encoder=DjangoJSONEncoder)  # values for fields of the assignment
    crowd_grade = models.DecimalField(**GRADE, null=True)  # with `final_grade`, an anchor to add
    final_grade = models.DecimalField(**GRADE, null=True)
    curve = models.JSONField(encoder=DjangoJSONEncoder)  # the points that it would then go through
    basis = models.CharField(max_length=128)  # tells whether the draft or its inputs have changed since

    finished_at = models.DateTimeField(null=True)
    outcome = models.JSONField(default=dict)  # see findings.Outcome


class Move(models.Model):
    """A student whose final grade a trial would change."""

    trial = models.ForeignKey(Trial, models.CASCADE, related_name="moves")
    student = models.ForeignKey(Enrolment, models.CASCADE, related_name="+")
    submission = models.ForeignKey(Submission, models.CASCADE, null=True, related_name="+", db_index=False)
    before = models.DecimalField(**GRADE, null=True)
    after = models.DecimalField(**GRADE, null=True)
    change = models.DecimalField(**GRADE, null=True)  # null for one who gains or loses a grade altogether
    place_before = models.PositiveIntegerField(null=True)
    place_after = models.PositiveIntegerField(null=True)
