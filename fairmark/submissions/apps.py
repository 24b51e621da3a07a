from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class SubmissionsConfig(AppConfig):
    name = "fairmark.submissions"
    verbose_name = _("Submissions")
