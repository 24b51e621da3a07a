"""Invented teams and submissions, written in bulk since a class can be large."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from random import Random

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import OuterRef, Subquery

from fairmark.courses.models import Assignment, Enrolment, Team, TeamMember
from fairmark.portal.demo.topics import Passage, Topic
from fairmark.submissions.copies import copies_vouch
from fairmark.submissions.models import File, Submission, Version, storage_name
from fairmark.submissions.services import version_digest


@dataclass(frozen=True)
class Work:
    version: Version
    passages: list[Passage]
    worths: list[float]  # what staff would give each part, out of ten


def work_create(assignment: Assignment, topic: Topic, authors: Sequence[Enrolment], rng: Random) -> list[Work]:
    teams = Team.objects.bulk_create(Team(assignment_id=assignment.pk) for _ in authors)
    TeamMember.objects.bulk_create(
        TeamMember(team_id=team.pk, assignment_id=assignment.pk, student_id=author.pk)
        for team, author in zip(teams, authors, strict=True)
    )
    submissions = Submission.objects.bulk_create(Submission(assignment_id=assignment.pk, team=team) for team in teams)
    works, files, store = [], [], cache(_stored)
    for submission, author in zip(submissions, authors, strict=True):
        effort = rng.gauss(1.35, 0.55)
        levels = [min(2, max(0, round(rng.gauss(effort, 0.45)))) for _ in topic.parts]
        passages = [part[level] for part, level in zip(topic.parts, levels, strict=True)]
        texts = [rng.choice(passage.texts) for passage in passages]
        received_at = assignment.opens_at + timedelta(minutes=rng.uniform(60, 4000))
        version = Version(submission_id=submission.pk, number=1, sent_by_id=author.pk, received_at=received_at)
        attached = []
        if topic.file_ending:
            name = f"{author.name.replace(' ', '_')}{topic.file_ending}"
            attached = [File(version=version, position=1, name=name, **store(texts.pop(0)))]
        version.text = "\n\n".join(texts)
        version.digest = version_digest(version.text, attached)
        files += attached
        polish = rng.gauss(0, 0.3)
        works.append(Work(version, passages, [3 + 3.2 * level + polish for level in levels]))
    Version.objects.bulk_create(work.version for work in works)
    copies_vouch(files)
    File.objects.bulk_create(files)
    assignment.submissions.update(current=Subquery(Version.objects.filter(submission=OuterRef("pk")).values("pk")))
    return works


def teams_create(assignment: Assignment, students: Sequence[Enrolment]) -> None:
    """Neighbours on the class list, in teams that are full."""
    size = assignment.team_size
    names = (f"Team {number + 1}" for number in range(len(students) // size))
    teams = Team.objects.bulk_create(Team(assignment_id=assignment.pk, name=name) for name in names)
    TeamMember.objects.bulk_create(
        TeamMember(team_id=teams[index // size].pk, assignment_id=assignment.pk, student_id=student.pk)
        for index, student in enumerate(students[: size * len(teams)])
    )


def _stored(text: str) -> dict[str, str | int]:
    content = text.encode()
    name = default_storage.save(storage_name(), ContentFile(content))
    return {"content": name, "size": len(content), "digest": hashlib.sha256(content).hexdigest()}
