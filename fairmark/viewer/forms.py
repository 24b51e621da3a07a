from django import forms
from django.utils.translation import gettext_lazy as _

from fairmark.common.forms import LongTextField
from fairmark.viewer.models import MAX_CHARACTERS


class CommentKeyForm(forms.Form):
    key = forms.UUIDField()
    revision = forms.IntegerField(min_value=0, max_value=10**9)  # the one that the page showed; 0 for a new comment


class CommentForm(CommentKeyForm):
    file = forms.IntegerField(min_value=0)
    member = forms.IntegerField(min_value=0)
    source = forms.BooleanField(required=False)
    first = forms.IntegerField(min_value=1)
    last = forms.IntegerField(min_value=1)
    text = LongTextField(
        max_length=MAX_CHARACTERS,
        error_messages={
            "required": _("Write something first."),
            "max_length": _("This has %(show_value)d characters, and a comment can have %(limit_value)d."),
        },
    )
