"""What erasing a student takes away. The page that asks and the service that does it read the same rows."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet

from fairmark.appeals.models import Appeal
from fairmark.courses.models import Enrolment, Team, TeamMember
from fairmark.reviews.models import Review
from fairmark.submissions.models import DraftUpload, File, PendingSubmission, Submission, Version
from fairmark.terms.erasing.blotting import might_hold, namesakes

READ_WORDS = ("sabtxt-bow", "sabtxt-bert")  # the methods that go by what a review says


@dataclass(frozen=True)
class Extent:
    own_work: QuerySet[Submission]
    shared_work: QuerySet[Submission]  # has, or had, another author who is not erased
    versions: QuerySet[Version]
    files: QuerySet[File]
    draft_uploads: QuerySet[DraftUpload]
    pending_submissions: QuerySet[PendingSubmission]
    reviews: QuerySet[Review]
    appeals: QuerySet[Appeal]
    namesakes: list[Enrolment]  # the name is theirs too
    graded_by_words: list[str]  # titles of assignments


def extent_of(student: Enrolment) -> Extent:
    others = student.course.enrolments.filter(erased_at=None).exclude(pk=student.pk)
    work = Submission.objects.filter(team__in=[team.pk for team in (*student.teams.all(), *student.former_teams.all())])
    # Found once: nested in every later statement, it can take PostgreSQL minutes if its statistics are stale.
    own = list(work.exclude(_has_another_author(student)).values_list("pk", flat=True))
    own_work = Submission.objects.filter(pk__in=own)
    versions = Version.objects.filter(submission__in=own_work)
    return Extent(
        own_work=own_work,
        shared_work=work.exclude(pk__in=own),
        versions=versions,
        files=File.objects.filter(version__in=versions),
        draft_uploads=student.draft_uploads.all(),
        pending_submissions=student.pending_submissions.all(),
        reviews=student.reviews.exclude(finished_at=None),
        appeals=Appeal.objects.filter(student=student),
        namesakes=namesakes(student, others.filter(might_hold({student.name} - {""}, ["name"])).only("course", "name")),
        graded_by_words=list(student.course.assignments.filter(method__in=READ_WORDS).values_list("title", flat=True)),
    )


def _has_another_author(student: Enrolment) -> Q:
    members = TeamMember.objects.filter(team=OuterRef("team"), student__erased_at=None).exclude(student=student)
    former = Team.former_students.through.objects.filter(team=OuterRef("team"), enrolment__erased_at=None)
    return Q(Exists(members)) | Q(Exists(former.exclude(enrolment=student)))
