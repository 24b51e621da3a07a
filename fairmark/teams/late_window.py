"""A team change must not reopen the late window for a student who could read the model answer or samples."""

from datetime import datetime

from fairmark.courses.models import Assignment, Enrolment
from fairmark.courses.policy import Seat
from fairmark.submissions.selectors import work_is_final
from fairmark.teams.planning import Plan


def find_ids_with_answer_access(assignment: Assignment, plan: Plan, now: datetime) -> set[int]:
    """The members of the affected teams who can read the answers. Call it before `plan` is applied."""
    if not assignment.schedule.is_in_late_window(now):
        return set()
    if not (assignment.rubric.model_answer or assignment.has_practice):
        return set()
    extensions = {
        extension.student_id: extension for extension in assignment.extensions.filter(student__in=plan.before)
    }
    students = {student.pk: student for lineup in plan.before.values() for student in lineup.members}
    return {pk for pk, student in students.items() if work_is_final(Seat(assignment, student, extensions.get(pk)), now)}


def find_students_needing_extension(assignment: Assignment, plan: Plan, now: datetime) -> list[Enrolment]:
    """The students whom `plan` leaves in a team that has no submission and cannot submit late."""
    student_ids = find_ids_with_answer_access(assignment, plan, now)
    without_submission = [outcome for outcome in plan.outcomes if not (outcome.home and outcome.home.work)]
    return [student for outcome in without_submission if outcome.ids & student_ids for student in outcome.members]
