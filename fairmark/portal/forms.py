from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django import forms
from django.http import QueryDict
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from fairmark.common.forms import EditingForm, LongTextField
from fairmark.common.times import last_minute
from fairmark.courses.models import Assignment, Extension
from fairmark.courses.schedule import Phase
from fairmark.grading.consensus.methods import DEFAULT_METHOD
from fairmark.grading.consensus.review_grades import DEFAULT_REVIEW_GRADE
from fairmark.grading.forms import top_field
from fairmark.insights.forms import GradingSettingsForm
from fairmark.workflows.presets import DEFAULT_PRESET, PRESETS, Preset

DEADLINES = ("submissions_close_at", "late_until", "reviews_close_at")
MAX_TEAM_SIZE = 20
FOLDS = {
    "grades": ["top", "reviews_due", "review_percent", "method", "review_grade_method", "allows_extra_reviews"],
    "late": ["grace_minutes", "late_until", "late_percent"],
    "teams": [
        "team_size",
        "students_form_teams",
        "reviews_within_section",
        "only_authors_review",
        "has_self_assessment",
    ],
    "staff": ["check_percent", "rating_percent", "appeal_days", "steers_to_checks"],
}


class MinuteField(forms.DateTimeField):
    """A minute on the clocks of the current time zone."""

    widget = forms.DateTimeInput({"type": "datetime-local"}, format="%Y-%m-%dT%H:%M")
    default_error_messages = {"invalid": _("Enter a date and a time.")}

    def to_python(self, value: Any) -> datetime | None:
        try:
            when: datetime | None = super().to_python(value)
        except forms.ValidationError as error:
            if error.code != "ambiguous_timezone":
                raise
            raise forms.ValidationError(
                _(
                    "The clocks change in %(zone)s that night, so this time does not exist or comes twice. "
                    "Choose another."
                ),
                params={"zone": timezone.get_current_timezone_name()},
            ) from None
        if when and not 2000 <= when.year <= 2100:
            raise forms.ValidationError(_("Check the year: it reads %(year)s."), params={"year": when.year})
        return when and when.astimezone(ZoneInfo("UTC")).replace(second=0, microsecond=0)


@dataclass(frozen=True)
class Fold:
    """Settings that most assignments leave alone."""

    fields: list[forms.BoundField]
    is_open: bool


class AssignmentForm(GradingSettingsForm, EditingForm):
    """Validate and draw it with the course's time zone as the current one."""

    shifts_to_staff = None  # type: ignore[assignment]  # offered in the preview, once there is a gap to see
    title = forms.CharField(label=_("Title"), max_length=200)
    instructions = LongTextField(
        label=_("Instructions"),
        help_text=_("In Markdown. Reviewers see them too, so say how to grade."),
        required=False,
        max_length=50_000,
        rows=6,
    )
    opens_at = MinuteField(label=_("Opens"))
    submissions_close_at = MinuteField(label=_("Submissions due"))
    reviews_close_at = MinuteField(label=_("Reviews due"))
    grace_minutes = forms.IntegerField(
        label=_("Grace (minutes)"), help_text=_("Still on time."), min_value=0, max_value=24 * 60, required=False
    )
    late_until = MinuteField(label=_("Take late work until"), help_text=_("Empty takes none."), required=False)
    late_percent = forms.IntegerField(
        label=_("Penalty for each day (%)"), help_text=_("Of the scale."), min_value=0, max_value=100, required=False
    )
    team_size = forms.IntegerField(
        label=_("Largest team"),
        help_text=_("1 for work done alone."),
        min_value=1,
        max_value=MAX_TEAM_SIZE,
        required=False,
    )
    students_form_teams = forms.BooleanField(label=_("Students form their own teams"), required=False)
    reviews_within_section = forms.BooleanField(
        label=_("Students review only their own section's work"), required=False
    )
    only_authors_review = forms.BooleanField(label=_("Only students who handed in work may review"), required=False)
    has_self_assessment = forms.BooleanField(
        label=_("Students also assess their own work, which counts toward no grade"), required=False
    )
    top = top_field(_("Grades run from 0 to"))
    allows_extra_reviews = forms.BooleanField(label=_("Students may do extra reviews"), required=False)
    check_percent = forms.IntegerField(
        label=_("Share of the work to spot-check (%)"),
        help_text=_("How much staff will grade."),
        min_value=0,
        max_value=100,
    )
    appeal_days = forms.IntegerField(
        label=_("Days to appeal"), help_text=_("0 allows none."), min_value=0, max_value=365
    )
    steers_to_checks = forms.BooleanField(
        label=_("Give each reviewer a submission that staff will also grade (costs some accuracy)"), required=False
    )

    def __init__(self, data: QueryDict | None, assignment: Assignment) -> None:
        initial = {name: getattr(assignment, name) for name in AssignmentForm.base_fields}
        initial["opens_at"] = assignment.opens_at.replace(second=0, microsecond=0)
        initial["submissions_close_at"] = assignment.schedule.submissions_due_at
        initial |= {name: last_minute(initial[name]) for name in DEADLINES if initial[name]}
        super().__init__(data, initial=initial)

    def folds(self) -> dict[str, Fold]:
        """One that holds an error or an unsaved change is open, since its summary tells only what is saved."""
        to_see = {*self.errors, *self.changed_data} if self.is_bound else set()
        return {
            fold: Fold([self[name] for name in names], is_open=not to_see.isdisjoint(names))
            for fold, names in FOLDS.items()
        }

    def settings(self) -> dict[str, Any]:
        """As Assignment stores them."""
        settings: dict[str, Any] = self.cleaned_data | {
            name: deadline_end(self.cleaned_data[name]) for name in DEADLINES
        }
        settings |= {name: settings[name] or 0 for name in ("grace_minutes", "late_percent")}
        settings["team_size"] = settings["team_size"] or 1
        settings["submissions_close_at"] += timedelta(minutes=settings["grace_minutes"])
        return settings

    def changes(self) -> dict[str, Any]:
        changed = set(self.changed_data)
        if "grace_minutes" in changed:
            changed.add("submissions_close_at")  # which is stored with the grace added
        return {name: value for name, value in self.settings().items() if name in changed}


class NewAssignmentForm(AssignmentForm):
    FROM_PRESET = ("top", "reviews_due")

    stamp = ""  # the suggested dates move with the clock, and there is nothing to overwrite
    preset = forms.ChoiceField(
        label=_("Kind of work"),
        help_text=_("It sets a rubric, a scale and a number of reviews, all of which you can change afterwards."),
        choices=[(name, preset.label) for name, preset in PRESETS.items()],
        widget=forms.RadioSelect,
        required=False,
    )

    def __init__(self, data: QueryDict | None, assignment: Assignment) -> None:
        super().__init__(data, assignment)
        self.initial = {**self.initial, **dict.fromkeys(self.FROM_PRESET), "preset": DEFAULT_PRESET}
        for name in self.FROM_PRESET:
            self.fields[name].required = False
            self.fields[name].help_text = _("Empty follows the kind of work.")

    def presets(self) -> list[tuple[Preset, Any]]:
        """Each with its radio button."""
        return list(zip(PRESETS.values(), self["preset"], strict=True))

    def settings(self) -> dict[str, Any]:
        settings = super().settings()
        left_empty = [name for name in ("preset", *self.FROM_PRESET) if not settings[name]]
        return {name: value for name, value in settings.items() if name not in left_empty}


class ExtensionForm(EditingForm):
    """Validate and draw it with the course's time zone as the current one."""

    submissions_close_at = MinuteField(label=_("Work due"), help_text=_("Empty keeps the class's."), required=False)
    reviews_close_at = MinuteField(
        label=_("Reviews due"), help_text=_("Theirs alone. Empty gives as long as the class has."), required=False
    )

    def __init__(self, data: QueryDict | None, extension: Extension | None) -> None:
        ends = {
            "submissions_close_at": extension.submissions_close_at if extension else None,
            "reviews_close_at": extension.personal_reviews_close_at if extension else None,
        }
        super().__init__(data, initial={name: last_minute(end) for name, end in ends.items() if end})

    def deadlines(self) -> dict[str, Any]:
        return {name: deadline_end(minute) for name, minute in self.cleaned_data.items()}


def deadline_end(minute: datetime | None) -> datetime | None:
    """A deadline includes its minute, so it ends when the next begins."""
    return minute and minute + timedelta(minutes=1)


def suggested_assignment(now: datetime, zone: str) -> Assignment:
    """Open from now, due in a week at 23:59, with four more days for reviews."""
    midnight = now.astimezone(ZoneInfo(zone)).replace(hour=0, minute=0, second=0, microsecond=0)
    return Assignment(
        opens_at=now,
        submissions_close_at=midnight + timedelta(days=8),
        reviews_close_at=midnight + timedelta(days=12),
        method=DEFAULT_METHOD,
        review_grade_method=DEFAULT_REVIEW_GRADE,
    )


class PhaseForm(forms.Form):
    phase = forms.TypedChoiceField(choices=Phase.choices, coerce=Phase)
