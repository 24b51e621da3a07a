from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from fairmark.common.errors import Refused
from fairmark.common.http import site_link
from fairmark.lti.hosts import require_registered
from fairmark.lti.registering import open_links, platform_register
from fairmark.lti.views.framing import for_the_lms, framed


@for_the_lms
@require_http_methods(["GET", "POST"])
def register(request: HttpRequest, code: str) -> HttpResponse:
    """The LMS opens this, with two parameters added. The secret code is the administrator's consent."""
    link = open_links(timezone.now()).filter(code=code).first()
    if link is None:
        raise Refused(_("This link has been used, or has expired. Fairmark's administrator can make another."))
    if not (url := request.GET.get("openid_configuration")):
        raise Refused(_("This link is not for opening. Paste it into the LMS's form for dynamic registration."))
    require_registered(url, link.origins)
    if request.method == "POST":
        token = request.GET.get("registration_token", "")
        platform_register(link, configuration_url=url, token=token, site=site_link(request, "/").rstrip("/"))
    return framed(request, "lti/register.html", {"link": link, "is_done": request.method == "POST"}, by=link.origins)
