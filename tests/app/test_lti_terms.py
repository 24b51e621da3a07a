"""A linked course that is archived, copied or unlinked, and a student of one who is erased."""

import io
import zipfile

import pytest
from django.db import connection
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from fairmark.courses.models import Course
from fairmark.lti.models import Link, Member, Score
from fairmark.terms.archiving import course_archive
from fairmark.terms.erasing.student import student_erase
from tests.app.cohort import browser, words
from tests.app.stand_in_lms import LTI, TEACHER, Lms, press, work

ZOE = {"name": "Zoe Quillfeather", "email": "quillfeather@uni.example"}


@pytest.fixture
def cohort(make_cohort):
    return make_cohort(2, review_percent=0)


@pytest.fixture
def lms(cohort):
    with Lms() as lms:
        lms.register().link(cohort).enrol("quillfeather-id", **ZOE)
        lms.sync()
        cohort.zoe = lms.launch("quillfeather-id", **ZOE).wsgi_request.user.enrolments.get()
        cohort.students.append(cohort.zoe)
        lms.place(cohort.assignment)
        cohort.start_reviewing().review_all().close().run()
        cohort.publish()
        yield lms


def tables_with(trace):
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            if trace in str(cursor.fetchall()).lower():
                yield table


def test_an_erased_student_leaves_no_trace_and_a_sync_does_not_bring_them_back(lms, cohort):
    lms.faults["quillfeather-id"] = [(422, {"message": "quillfeather-id is not a student"})]
    work()
    Client().post(reverse("lti-launch"), lms.answer(Client(), "quillfeather-id", **ZOE))
    assert {"lti_member", "lti_identity", "lti_score", "lti_launch"} < set(tables_with("quillfeather"))
    export = browser(cohort.zoe).get(reverse("own-data", args=[cohort.course.pk]))
    assert b"quillfeather-id" in zipfile.ZipFile(io.BytesIO(export.getvalue())).read("student.json")
    student_erase(cohort.zoe, by=cohort.instructor, now=timezone.now())
    assert "0 added" in lms.sync()
    assert not list(tables_with("quillfeather"))
    assert Score.objects.count() == 2


def test_an_archived_course_opens_and_finishes_sending_but_its_class_stays_as_it_is(lms, cohort):
    course_archive(cohort.course, now=timezone.now())
    lms.enrol("new", "Noor Haddad")
    lms.sync()
    assert len(lms.grades()) == 3
    assert lms.launch("quillfeather-id").status_code == 200
    assert "takes nobody new" in words(lms.launch("new", name="Noor Haddad"))
    assert "can no longer be placed" in words(lms.choose(lms.choosing(), cohort.assignment.pk))
    assert Member.objects.count() == 4


def test_a_copy_is_not_linked_and_last_terms_links_do_not_open_last_term(lms, cohort):
    copy = {"title": "Again", "starts_on": "2027-09-06", "previewed": "2027-09-06"}
    browser(cohort.instructor).post(reverse("course-copy", args=[cohort.course.pk]), copy)
    again = Course.objects.get(title="Again")
    assert Link.objects.get().course == cohort.course
    claims = {f"{LTI}context": {"id": "course-2"}, f"{LTI}custom": {"assignment": str(cohort.assignment.pk)}}
    page = press(lms.launch("teacher", TEACHER, claims), course=again.pk)
    assert page.wsgi_request.path == reverse("course", args=[again.pk])
    assert "That link is to another course" in words(page)


def test_unlinking_stops_the_grades_and_linking_again_finds_the_same_places(lms, cohort):
    browser(cohort.instructor).post(reverse("lti-unlink", args=[cohort.course.pk]))
    work()
    assert not lms.grades()
    press(lms.launch("teacher", TEACHER), course=cohort.course.pk)
    lms.people[-1] |= {"name": "Zoe Renamed", "email": "renamed@uni.example"}
    assert "0 added" in lms.sync()
    assert Member.objects.get(subject="quillfeather-id").place == cohort.zoe
