from fairmark.courses.models.assignment import Assignment, Extension
from fairmark.courses.models.audit import AuditEntry
from fairmark.courses.models.course import Course, Enrolment, JoinRequest, Role
from fairmark.courses.models.rubric import Criterion, Rubric
from fairmark.courses.models.team import Team, TeamMember

__all__ = [
    "Assignment",
    "AuditEntry",
    "Course",
    "Criterion",
    "Enrolment",
    "Extension",
    "JoinRequest",
    "Role",
    "Rubric",
    "Team",
    "TeamMember",
]
