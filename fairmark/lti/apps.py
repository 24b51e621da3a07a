from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class LtiConfig(AppConfig):
    name = "fairmark.lti"
    verbose_name = _("LMS (LTI 1.3)")
