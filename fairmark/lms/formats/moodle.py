from django.utils.translation import gettext_lazy as _

from fairmark.lms.formats.base import Format, Key


class Moodle(Format):
    name, label = "moodle", "Moodle"
    keys = (
        Key("email", _("email address"), "Email address", "email"),  # untranslated
        Key("id", _("ID number"), "ID number", "student_id"),
        Key("username", _("username"), "Username", "lms_login"),
    )
    example = "Essay 1"
    steps = _(
        "In Moodle, open Grades and choose Import, CSV file. Map the first column to the same user field, and each "
        "of the others to its grade item. If Moodle stops at a student whom it does not know, leave them out here."
    )
    reserved = ("Last downloaded from this course",)  # untranslated
