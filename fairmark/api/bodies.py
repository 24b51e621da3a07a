"""What the API takes. JSON's types are checked here, and every rule and limit by the form of the page."""

from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from functools import cache
from typing import Any

from django import forms
from django.core.exceptions import NON_FIELD_ERRORS
from django.http import QueryDict
from django.utils.dateparse import parse_datetime
from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.settings import api_settings

from fairmark.api.shapes import Shape
from fairmark.common.numbers import exact, stored

BEYOND_ANY_SCALE = Decimal(10**9)


class Number(serializers.DecimalField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_digits=None, decimal_places=None, **options)

    def to_internal_value(self, data: Any) -> Decimal:
        # 1e999999 must never be written out. Cut short, it is still refused by whatever has a range, with that range.
        return stored(max(-BEYOND_ANY_SCALE, min(super().to_internal_value(data), BEYOND_ANY_SCALE)))


class Id(serializers.IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=1, max_value=2**53, **options)


class Moment(serializers.DateTimeField):
    def to_internal_value(self, value: Any) -> datetime:
        moment = super().to_internal_value(value)
        if (written := parse_datetime(value)) is None or written.tzinfo is None:
            raise serializers.ValidationError(_("Give the time with its offset, as in 2027-03-01T23:59:00+01:00."))
        return moment


class Body(Shape):
    """Has the fields of its `form`, but for those in `without`, and any that it declares."""

    form: Any = forms.Form
    without: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()  # the form needs them, and the endpoint has defaults

    def get_fields(self) -> dict[str, Any]:
        declared = super().get_fields()
        return {
            name: _json_field(field, required=field.required and name not in self.optional)
            for name, field in self.form.base_fields.items()
            if name not in (*self.without, *declared)
        } | declared

    def to_internal_value(self, data: Any) -> Any:
        """A misspelt setting must not pass for one that was saved."""
        if isinstance(data, Mapping) and (unknown := [name for name in data if name not in self.fields]):
            raise serializers.ValidationError({name: [_("There is no such field.")] for name in unknown[:10]})
        return super().to_internal_value(data)


class Confirmation(Body):
    key = serializers.CharField(help_text="That of the preview.")


@cache
def body_of(form: type[forms.Form]) -> type[Body]:
    return type(form.__name__.removesuffix("Form"), (Body,), {"form": form, "__doc__": " "})


def as_posted(values: Mapping[str, Any]) -> QueryDict:
    """The values as a page would send them to its form."""
    data = QueryDict(mutable=True)
    for name, value in values.items():
        if value is not None:
            listed = value if isinstance(value, list) else [value]
            data.setlist(name, [exact(one) if isinstance(one, Decimal) else str(one) for one in listed])
    return data


def valid(form: forms.BaseForm) -> dict[str, Any]:
    if not form.is_valid():
        raise serializers.ValidationError(faults_of(form))
    return form.cleaned_data


def faults_of(form: forms.BaseForm) -> dict[str, Any]:
    general = api_settings.NON_FIELD_ERRORS_KEY
    return {general if name == NON_FIELD_ERRORS else name: list(said) for name, said in form.errors.items()}


def _json_field(field: Any, *, required: bool) -> serializers.Field[Any, Any, Any, Any]:
    options = {"required": required, "label": field.label, "help_text": field.help_text or None}
    if isinstance(field, forms.BooleanField):
        return serializers.BooleanField(**options)
    if isinstance(field, forms.FileField):
        return serializers.FileField(**options)
    if isinstance(field, forms.CharField):
        options |= {"max_length": field.max_length, "allow_blank": not field.required}
        return serializers.CharField(trim_whitespace=False, **options)
    options["allow_null"] = not field.required
    limits: Any = field  # the stubs allow callables there, which no form here has
    if isinstance(field, forms.ChoiceField):
        return serializers.ChoiceField([str(value) for value, label in limits.choices if value], **options)
    if isinstance(field, forms.IntegerField):  # which a DecimalField is too
        kind = Number if isinstance(field, forms.DecimalField) else serializers.IntegerField
        return kind(min_value=limits.min_value, max_value=limits.max_value, **options)
    if isinstance(field, forms.DateTimeField):
        return Moment(**options)
    raise TypeError(f"Declare the API's field for a {type(field).__name__}.")
