"""Every form that edits stored values rejects a stale save through `EditingForm`."""

from decimal import Decimal

import pytest
from django import forms
from django.urls import get_resolver, resolve, reverse
from lxml import html

from fairmark.common.forms import EditingForm, NumberField
from fairmark.courses.models import Assignment, Course
from fairmark.courses.schedule import Phase
from fairmark.mail.models import Preferences
from tests.app.cohort import browser, words
from tests.app.scoring import fields_of
from tests.app.test_every_route import RULES, build_world, routes
from tests.app.test_simultaneous import at_once

EXEMPT_FORMS = {
    "They create a row, and replace nothing.": """
        accounts.NewAccountForm accounts.ClaimedEmailAccountForm accounts.UsernameAccountForm accounts.TokenForm
        appeals.AppealForm appeals.ReportForm courses.CourseForm practice.SampleForm practice.AttemptForm
        reviews.DeclineForm rosters.StaffForm teams.InvitationForm teams.PairForm terms.CopyForm
        submissions.DraftUploadForm submissions.ChunkForm
    """,
    "They check a credential or send a link, and show no stored value.": """
        accounts.SignInForm accounts.AddressForm accounts.ChangePasswordForm accounts.PasswordForm accounts.CodeForm
        accounts.PasswordAndCodeForm
    """,
    "They are base classes, or parts of a form that is checked.": """
        courses.ScoringForm courses.FeedbackForm insights.GradingSettingsForm practice.SampleGradeForm
        rubrics.CriterionForm
    """,
    "The draft's revision is their version token, since autosave shares it.": """
        reviews.ReviewForm submissions.SubmissionForm
    """,
    "They lead to a preview, and its own token is checked under the service's lock.": """
        rosters.UploadForm rosters.PreviewForm teams.GroupingForm teams.MoveForm teams.RandomForm teams.FileForm
        teams.RosterForm teams.EarlierForm
    """,
    "They are one action that names its target and result, with no prefilled value to write back.": """
        grading.MissingForm insights.ApplyForm lti.DoubtsForm lti.ExistingCourseForm portal.PhaseForm
        portal.SwitchForm reviews.RatingForm terms.EraseForm
    """,
    "They save one line comment, which only its author edits.": "viewer.CommentForm viewer.CommentKeyForm",
    "Django's admin renders it.": "accounts.UserForm",
}


class GradeForm(EditingForm):
    grade = NumberField(label="Grade")
    max_grade = Decimal(10)

    def get_version_context(self):
        return {"Top grade": self.max_grade}

    def clean(self):
        """Deliberately omits `super().clean()`."""


def iterate_subclasses(base_class):
    for subclass in base_class.__subclasses__():
        yield subclass
        yield from iterate_subclasses(subclass)


def test_every_form_is_an_editing_form_or_has_a_reason_not_to_be():
    assert get_resolver().url_patterns  # imports every view, and with them every form
    unchecked_names = {
        f"{form_class.__module__.split('.')[1]}.{form_class.__name__}"
        for form_class in iterate_subclasses(forms.BaseForm)
        if form_class.__module__.startswith("fairmark.") and not issubclass(form_class, EditingForm)
    }
    assert unchecked_names == {name for names in EXEMPT_FORMS.values() for name in names.split()}


@pytest.mark.slow
def test_every_rendered_version_token_is_posted_to_a_view_that_serializes_edits(make_cohort):
    cohort, world, _, _ = build_world(make_cohort, Phase.PUBLISHED)
    client, target_views = browser(cohort.instructor), {}
    for name, parameter_names in routes():
        keys = {part: RULES[name].names.get(part, part) for part in parameter_names} if name in RULES else None
        if keys is None or not all(key in world for key in keys.values()):
            continue
        path = reverse(name, kwargs={part: world[key] for part, key in keys.items()})
        response = client.get(path)
        if not response.streaming and b'name="stamp"' in response.content:
            for form in html.fromstring(response.text).xpath("//form[.//input[@name='stamp']]"):
                match = resolve((form.get("action") or form.get("hx-post") or path).partition("?")[0])
                target_views[match.url_name] = match.func
    assert target_views.keys() >= {"course-edit", "assignment-edit", "extension", "person-edit", "rubric"}
    unlocked_routes = {name for name, view in target_views.items() if not hasattr(view, "serializes_edits")}
    assert unlocked_routes == {"rubric"}  # `rubric_change` compares the token again under its own lock


@pytest.mark.parametrize(
    ("stored_grade", "max_grade", "posted_grade", "expected_error"),
    [
        (9, 10, "7", None),
        (8, 10, "7", "Grade: 8; Top grade: 10"),
        (7, 10, "7", None),
        (9, 100, "9", "Top grade: 100"),
    ],
    ids=["current", "value changed", "double click", "context changed"],
)
def test_stale_save_is_rejected_once(stored_grade, max_grade, posted_grade, expected_error):
    def bind_form(version_token):
        form = GradeForm({"grade": posted_grade, "stamp": version_token}, initial={"grade": Decimal(stored_grade)})
        form.max_grade = Decimal(max_grade)
        return form

    form = bind_form(GradeForm(initial={"grade": Decimal(9)}).stamp)
    assert form.is_valid() == (expected_error is None)
    assert expected_error is None or expected_error in form.non_field_errors()[0]
    assert bind_form(form.stamp).is_valid()


def test_old_tab_does_not_undo_a_course_setting(make_cohort):
    cohort = make_cohort(0)
    client, path = browser(cohort.instructor), reverse("course-edit", args=[cohort.course.pk])
    old_tab = fields_of(client.get(path), "title")
    client.post(path, old_tab | {"time_zone": "America/New_York"})
    assert "Time zone: America/New York" in words(client.post(path, old_tab | {"title": "Logic"}))
    assert Course.objects.values_list("title", "time_zone").get() == ("Proofs", "America/New_York")


def test_sample_grade_is_not_saved_on_another_scale(make_cohort):
    cohort = make_cohort(0)
    sample = cohort.assignment.samples.create(text="A sample", grade=5, reasons="Why")
    client, path = browser(cohort.instructor), cohort.url("sample", sample.pk)
    old_tab = fields_of(client.get(path), "reasons")
    Assignment.objects.update(top=100)
    assert "Top grade: 100" in words(client.post(path, old_tab | {"grade": 9}))
    assert cohort.assignment.samples.get().grade == 5


def test_old_tab_does_not_turn_mail_back_on(make_cohort, settings):
    settings.SENDS_MAIL = True
    client = browser(make_cohort(1).students[0])
    old_tab = fields_of(client.get(reverse("account")), "wants_news")
    client.post(reverse("mail-choose"), {"stamp": old_tab["stamp"]})
    client.post(reverse("mail-choose"), old_tab)
    assert not Preferences.objects.get().wants_news


@pytest.mark.django_db(transaction=True)
def test_only_one_of_several_concurrent_saves_succeeds(make_cohort):
    cohort = make_cohort(0)
    path = reverse("course-edit", args=[cohort.course.pk])
    clients = [browser(cohort.instructor) for _ in range(6)]
    data = fields_of(clients[0].get(path), "title")
    responses = at_once(clients, path, lambda index: data | {"title": f"Title {index}"})
    (saved_index,) = [index for index, response in enumerate(responses) if response.status_code == 302]
    assert Course.objects.get().title == f"Title {saved_index}"
