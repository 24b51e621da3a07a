from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class GradingConfig(AppConfig):
    name = "fairmark.grading"
    verbose_name = _("Grading")
