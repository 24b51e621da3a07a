from django.utils.translation import gettext as _

from fairmark.common.errors import Refused
from fairmark.courses.models import Assignment
from fairmark.grading.models import Publication


def latest_publication(assignment: Assignment) -> Publication | None:
    return assignment.publications.order_by("-number").first()


def publication_or_refused(assignment: Assignment) -> Publication:
    if publication := latest_publication(assignment):
        return publication
    raise Refused(_("Grades have not been published yet."))
