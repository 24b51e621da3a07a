"""Pieces that the forms of every app share."""

import re
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from decimal import Decimal
from functools import cached_property
from typing import Any

from django import forms
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest, QueryDict
from django.utils.crypto import salted_hmac
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from fairmark.common.errors import Refused
from fairmark.common.numbers import exact

MAX_COMMENT_CHARACTERS = 20_000
MAX_REASON_CHARACTERS = 1_000
VERSION_TOKEN_FIELD = "stamp"


class Renderer(TemplatesSetting):
    form_template_name = "components/form.html"
    field_template_name = "components/field.html"


class NumberField(forms.DecimalField):
    """A number, with a point or the comma that many phones' number pads offer in its place."""

    widget = forms.TextInput(attrs={"inputmode": "decimal", "autocomplete": "off", "class": "number"})

    def to_python(self, value: Any) -> Any:
        if isinstance(value, str) and re.fullmatch(r"\s*[1-9],\d{3}\s*", value):
            raise forms.ValidationError(_("That comma could mark thousands or decimals. Use a point, or leave it out."))
        return super().to_python(value.replace(",", ".") if isinstance(value, str) else value)

    def prepare_value(self, value: Any) -> Any:
        return exact(value) if isinstance(value, Decimal) else value


class LongTextField(forms.CharField):
    """Text of many lines. The browser is not told the limit, since it would silently cut what is pasted."""

    def __init__(self, *, rows: int = 4, **options: Any) -> None:
        super().__init__(widget=forms.Textarea({"rows": rows}), **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")

    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        return {}


class EditingForm(forms.Form):
    """A form for stored values, which rejects a save once if they changed after the page was rendered.

    - Pass the stored values as `initial`. Override `get_version_context` for what they depend on.
    - Render `{{ form }}`, or include `components/errors.html`; both emit the version token.
    - Decorate the view with `common.edit_lock.serialize_edits`, so that the check and the write are atomic.

    The check runs after `clean`, whether or not a subclass calls `super().clean()`. Data with no token, as the API
    binds it, is not checked.
    """

    def get_version_context(self) -> Mapping[Any, Any]:
        """Values that give the fields their meaning, by label, such as `{_("Top grade"): assignment.top}`."""
        return {}

    @cached_property
    def stamp(self) -> str:
        """The version token: a digest of `initial`, followed by a digest of the version context."""
        return _compute_digest(sorted(self.initial.items())) + self._compute_context_digest()

    @property
    def is_stale(self) -> bool:
        """Whether the token is outdated, unless only the values changed and the data equals them (a double click)."""
        token = self.data.get(VERSION_TOKEN_FIELD, self.stamp)
        return token != self.stamp and (self.has_changed() or not token.endswith(self._compute_context_digest()))

    def describe_stored_values(self) -> list[str]:
        """What a stale save would replace, as "label: value", followed by the version context."""
        fields = [self[name] for name in self.changed_data if not self[name].is_hidden]
        values = [(field.label, _get_initial_label(field)) for field in fields]
        return [f"{label}: {_format_value(value)}" for label, value in [*values, *self.get_version_context().items()]]

    def _compute_context_digest(self) -> str:
        values = self.get_version_context().values()
        return _compute_digest([exact(value) if isinstance(value, Decimal) else value for value in values])

    def _post_clean(self) -> None:
        if self.is_stale:
            message = _(
                "This changed after you opened the page, and now stands as follows. %(values)s. "
                "Save again to replace that."
            )
            values = "; ".join(self.describe_stored_values())
            self.add_error(None, forms.ValidationError(message, code="stale", params={"values": values}))


def _compute_digest(value: object) -> str:
    return salted_hmac("version token", repr(value), algorithm="sha256").hexdigest()[:32]


def _get_initial_label(field: forms.BoundField) -> Any:
    value = field.field.prepare_value(field.initial)
    if isinstance(field.field, forms.ChoiceField) and not isinstance(value, list):
        return next((label for key, label in field.field.widget.choices if str(key) == str(value)), value)
    return value


def _format_value(value: Any) -> str:
    match value:
        case bool():
            return _("Yes") if value else _("No")
        case Decimal():
            return exact(value)
        case datetime():
            return f"{value:%Y-%m-%d %H:%M}"
        case list():
            value = ", ".join(map(str, value))
    return "–" if value in (None, "") else Truncator(str(value)).chars(200)


def posted(request: HttpRequest) -> QueryDict | None:
    """The data to bind a form to. Unlike `request.POST or None`, an empty post still counts as one."""
    return request.POST if request.method == "POST" else None


def sent_form_id(request: HttpRequest) -> uuid.UUID:
    """An id for what a form creates: the same if it is sent twice, since each page load has its own CSRF token."""
    sent = repr([request.user.pk, request.path, sorted(request.POST.lists())])
    return uuid.UUID(bytes=salted_hmac("sent form", sent, algorithm="sha256").digest()[:16], version=4)


@contextmanager
def refusals_shown_in(form: forms.BaseForm) -> Iterator[None]:
    """Turn a service's refusal into an error of the form, so that the page comes back with the user's input."""
    try:
        yield
    except Refused as refusal:
        form.add_error(refusal.field if refusal.field in form.fields else None, str(refusal))


def cleaned_or_refused(form: forms.BaseForm) -> dict[str, Any]:
    """The data of a form that is only a button or a single box, and has no page of its own for errors."""
    if not form.is_valid():
        raise Refused(" ".join(str(message) for messages in form.errors.values() for message in messages))
    return form.cleaned_data
