from fairmark.courses.models import Assignment


def assignment_lock(assignment: Assignment) -> None:
    """Make changes to one assignment wait for each other until the transaction ends, and read it afresh."""
    assignment.refresh_from_db(from_queryset=Assignment.objects.select_for_update(no_key=True))
