from typing import Any

from django import forms
from django.http import QueryDict
from django.template.defaultfilters import filesizeformat
from django.utils.datastructures import MultiValueDict
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from fairmark.cleaning.limits import MEGABYTE
from fairmark.common.errors import Invalid
from fairmark.common.forms import LongTextField
from fairmark.submissions import limits
from fairmark.submissions.models import PendingSubmission, Version
from fairmark.submissions.references import FileReference, is_replaced_by


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class DraftUploadForm(forms.Form):
    reference = forms.CharField(strip=False, help_text=_("`SIZE:SHA256:NAME` of the whole file."))

    def clean_reference(self) -> FileReference:
        try:
            return FileReference.parse(self.cleaned_data["reference"])
        except Invalid as error:
            raise forms.ValidationError(str(error)) from None


class ChunkForm(DraftUploadForm):
    offset = forms.IntegerField(min_value=0, max_value=limits.MAX_MEGABYTES * MEGABYTE)
    chunk = forms.FileField()


class SubmissionForm(forms.Form):
    """`submissions/_draft_uploads.html` renders two more inputs: `files` and `listed_files`, both file references."""

    text = LongTextField(label=_("Your text"), required=False, rows=10, strip=False)
    uploads = forms.Field(
        label=_("Attach files"),
        required=False,
        help_text=format_lazy(
            "{} {}",
            limits.FILE_LIMITS,
            _(
                "Leave your name out of your work: we remove only hidden details, such as a PDF’s author. "
                "Reviewers do not see what your files are called, so put a project in a zip, where names are kept."
            ),
        ),
        widget=FilesInput({"data-max-files": limits.MAX_FILES, "data-max-megabytes": limits.MAX_MEGABYTES}),
    )
    seen = forms.IntegerField(required=False, widget=forms.HiddenInput)  # the version that the page showed

    def __init__(
        self,
        data: QueryDict | None,
        uploads: MultiValueDict[str, Any] | None,
        *,
        current: Version | None,
        pending: PendingSubmission | None = None,
    ) -> None:
        files = {file.key: file for file in current.file_list} if current else {}
        # A file that the pending submission replaces stays ticked, so that removing its replacement keeps it.
        kept = [
            key
            for key, file in files.items()
            if not pending or any(is_replaced_by(file, reference) for reference in pending.references)
        ]
        initial: dict[str, Any] = (
            {"text": current.text, "kept": kept, "seen": current.number} if current else {"seen": 0}
        )
        if pending:
            initial["text"] = pending.text
        self._unticked_files: list[FileReference] = []
        super().__init__(_with_unseen_work(data, current) if data and current else data, uploads, initial=initial)
        if files:
            self.fields["kept"] = forms.TypedMultipleChoiceField(
                label=_("Files to keep"),
                choices=[(key, f"{file.name} ({filesizeformat(file.size)})") for key, file in files.items()],
                coerce=files.__getitem__,
                required=False,
                # After Back, a browser would put the old ticks on the new list by position, and so drop a file.
                widget=forms.CheckboxSelectMultiple({"autocomplete": "off"}),
            )
            self.order_fields(["text", "kept"])

    def clean(self) -> None:
        files, listed_files = (self._parse_references(name) for name in ("files", "listed_files"))
        self.cleaned_data["files"] = files
        self._unticked_files = [reference for reference in listed_files if reference not in files]

    def _parse_references(self, name: str) -> list[FileReference]:
        values = forms.MultipleHiddenInput().value_from_datadict(self.data, self.files, name) or []
        try:
            references = list(map(FileReference.parse, values))
            limits.require_draft_capacity(references)
        except Invalid as error:
            raise forms.ValidationError(str(error)) from None
        return references

    def get_unticked_files(self) -> list[FileReference]:
        """The draft files that the form without scripts listed, and that the student left out."""
        return self._unticked_files

    def work(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if name != "seen"}


def parse_listed_files(data: QueryDict) -> list[FileReference]:
    """The draft files that the posted `SubmissionForm` showed, with or without scripts."""
    field_names = ("files", "listed_files", "incomplete_files")
    return [FileReference.parse(value) for name in field_names for value in data.getlist(name)]


def _with_unseen_work(data: QueryDict, current: Version) -> QueryDict:
    """An older tab, or the Back button, knows nothing of what was handed in since, and must not drop it."""
    number = data.get("seen", "")
    if not number.isdecimal() or number == str(current.number):
        return data
    seen = current.submission.versions.filter(number=int(number[:9])).first()  # no longer than the column allows
    offered = {file.key for file in seen.files.all()} if seen else set()
    data = data.copy()
    unticked = offered - set(data.getlist("kept"))
    data.setlist("kept", [file.key for file in current.file_list if file.key not in unticked])
    if data.get("text", "").replace("\r\n", "\n") == (seen.text if seen else ""):
        data["text"] = current.text
    data["seen"] = str(current.number)
    return data
