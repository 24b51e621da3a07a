from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class JobsConfig(AppConfig):
    name = "fairmark.jobs"
    verbose_name = _("Jobs")
