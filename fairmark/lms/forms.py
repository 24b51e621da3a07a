from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from fairmark.common.forms import EditingForm, LongTextField, NumberField
from fairmark.common.numbers import exact
from fairmark.courses.models import Course
from fairmark.grading.gradebook import gradebook_columns
from fairmark.grading.models import Publication
from fairmark.lms.formats.base import Format
from fairmark.lms.items import saved_columns
from fairmark.lms.models import HEADER_LENGTH, Column, Matching

LEAST_POINTS, MOST_POINTS = Decimal("0.01"), Decimal(10_000)


class ColumnsForm(EditingForm):
    key = forms.ChoiceField(label=_("Match students by"), required=False)
    left_out = LongTextField(label=_("Leave out"), rows=2, required=False, max_length=50_000)

    def __init__(self, data: QueryDict | None, course: Course, lms: Format) -> None:
        super().__init__(data)
        self.course, self.lms, self.publications = course, lms, gradebook_columns(course)
        choices = [("", _("whichever most students have")), *((key.name, key.label) for key in lms.keys)]
        self.fields["key"].choices = choices  # type: ignore[attr-defined]
        self.fields["left_out"].help_text = gettext("Students who are not in %(lms)s: an address or id to a line.") % {
            "lms": lms.label
        }
        if matching := Matching.objects.filter(course=course, lms=lms.name).first():
            logins = matching.left_out.order_by("login").values_list("login", flat=True)
            self.initial.update(key=matching.key, left_out="\n".join(logins))
        saved = saved_columns(course, lms)
        for publication in self.publications:
            self._add_fields(publication, saved.get(publication.assignment_id, Column()))

    def _add_fields(self, publication: Publication, column: Column) -> None:
        header, points = _names(publication)
        label = gettext("Column in %(lms)s") % {"lms": self.lms.label}
        self.fields[header] = forms.CharField(label=label, max_length=HEADER_LENGTH)
        self.fields[points] = NumberField(
            label=_("Points there"), min_value=LEAST_POINTS, max_value=MOST_POINTS, decimal_places=2
        )
        usual_points = self.lms.read(column.header).points or publication.top
        for name, usual in ((header, publication.assignment.title), (points, exact(usual_points))):
            self.fields[name].required = False
            self.fields[name].widget.attrs["placeholder"] = usual
        self.initial.update({header: column.header, points: column.points})

    def lines(self) -> Iterator[tuple[Publication, Sequence[forms.BoundField]]]:
        for publication in self.publications:
            yield publication, [self[name] for name in _names(publication)]

    def clean_left_out(self) -> list[int]:
        lines = filter(None, map(str.strip, self.cleaned_data["left_out"].splitlines()))
        written = {line.removeprefix("#").casefold(): line for line in lines}
        holders: dict[str, set[int]] = {given: set() for given in written}
        everyone = self.course.enrolments.values_list("pk", "login", "email", "student_id", "lms_login")
        for pk, *ids in everyone.iterator() if written else []:
            for given in holders.keys() & map(str.casefold, filter(None, ids)):
                holders[given].add(pk)
        for given, found in holders.items():
            if len(found) != 1:
                fault = (
                    gettext("“%(id)s” is more than one person here.") if found else gettext("“%(id)s” is nobody here.")
                )
                raise forms.ValidationError(fault % {"id": written[given][:80]})
        return [pk for found in holders.values() for pk in found]

    def clean(self) -> None:
        super().clean()
        self.columns: list[Column] = []
        taken: dict[str, str] = {}
        for publication in self.publications:
            header, points = _names(publication)
            # A tab from before this assignment was published says nothing about it.
            if header in self.data and header in self.cleaned_data and points in self.cleaned_data:
                written = " ".join(self.cleaned_data[header].split()).strip('"')
                values: dict[str, Any] = {"header": written, "points": self.cleaned_data[points]}
                column = Column(assignment=publication.assignment, lms=self.lms.name, **values)
                if fault := self._fault(column, taken):
                    self.add_error(header, fault)
                self.columns.append(column)

    def _fault(self, column: Column, taken: dict[str, str]) -> str | None:
        item = self.lms.read(column.header)
        said = {
            "lms": self.lms.label,
            "there": exact(item.points or Decimal(0)),
            "here": exact(column.points or Decimal(0)),
        }
        if item.points is not None and not (LEAST_POINTS <= item.points <= MOST_POINTS):
            return gettext("That header gives %(there)s points. Set the column's points in %(lms)s first.") % said
        if not item.takes_points:
            return (
                gettext("The file holds points. Set that column to show a score in %(lms)s, and export it again.")
                % said
            )
        if item.states_points and not (item.points or column.points):
            return gettext("The points in that header are unclear. Enter them too.")
        if item.points and column.points and item.points != column.points:
            return gettext("That header gives %(there)s points, not %(here)s. Leave the points empty.") % said
        if identity := item.id or item.title.casefold():
            if identity in taken:
                return gettext("“%(title)s” goes to that column already.") % {"title": taken[identity]}
            taken[identity] = column.assignment.title
        return None


def _names(publication: Publication) -> tuple[str, str]:
    return f"header-{publication.assignment_id}", f"points-{publication.assignment_id}"
