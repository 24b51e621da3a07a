import secrets
import shutil
from datetime import datetime

from django.conf import settings
from django.contrib.admin.models import LogEntry
from django.contrib.contenttypes.models import ContentType
from django.db import connection, transaction
from django.utils.translation import gettext as _

from fairmark.accounts.models import User
from fairmark.courses.audit import audit
from fairmark.courses.models import Enrolment
from fairmark.courses.policy import Seat
from fairmark.courses.services.course import course_lock
from fairmark.courses.services.teams import member_lock
from fairmark.jobs.services import job_enqueue
from fairmark.lms.models import Matching
from fairmark.lti.personal import lms_erase
from fairmark.mail.models import Message
from fairmark.notices.personal import mail_erase
from fairmark.sso.sessions import delete_user_sessions
from fairmark.terms.erasing.extent import extent_of
from fairmark.terms.erasing.words import mentions_erase, own_words_erase
from fairmark.terms.erasing.work import work_erase
from fairmark.workflows.dropping import students_drop


@transaction.atomic
def student_erase(student: Enrolment, *, by: Enrolment, now: datetime) -> None:
    """Their place stays, dropped and nameless, since the grades that they gave hang on it."""
    course = student.course
    course_lock(course)
    member_lock(student)
    student.refresh_from_db()
    if student.erased_at:
        return
    extent = extent_of(student)
    students_drop(course, [student], now=now)
    own_words_erase(student, extent)
    mentions_erase(student, extent)
    for assignment in course.assignments.filter(opens_at__lte=now):
        audit(Seat(assignment, by), _("Erased a student's data."))
    _place_erase(student, now)
    if student.user:
        _account_erase(student.user, student)
    work_erase(extent, now=now)
    shutil.rmtree(settings.DATA_DIR / "models" / str(course.pk), ignore_errors=True)  # was tuned on their words too
    if connection.vendor == "sqlite":
        job_enqueue("vacuum")


def _place_erase(student: Enrolment, now: datetime) -> None:
    """The section stays, as it decided whose work classmates could be given."""
    lms_erase(student)
    blank = dict.fromkeys(("email", "student_id", "lms_login", "lms_id", "group"), "")
    Enrolment.objects.filter(pk=student.pk).update(
        name=_("Erased student"),
        login=f"erased-{secrets.token_hex(4)}",
        user=None,
        invite_code=None,
        erased_at=now,
        **blank,
    )
    Matching.left_out.through.objects.filter(enrolment=student).delete()
    mail_erase(student)
    _admin_log_erase(student)


def _account_erase(user: User, student: Enrolment) -> None:
    """Unless it is in use beyond this course."""
    user.join_requests.filter(course=student.course).delete()
    if user.is_admin or user.can_create_courses or user.enrolments.exists() or user.join_requests.exists():
        return
    Message.objects.filter(place=0, to=user.login).delete()
    _admin_log_erase(user)
    delete_user_sessions(user)
    user.delete()


def _admin_log_erase(row: User | Enrolment) -> None:
    LogEntry.objects.filter(content_type=ContentType.objects.get_for_model(row), object_id=str(row.pk)).delete()
