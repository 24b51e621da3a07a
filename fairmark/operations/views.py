from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe

from fairmark.operations.metrics import metrics_text
from fairmark.operations.readiness import ADVICE, database_answers, readiness


@login_not_required
@require_safe
def health(request: HttpRequest) -> HttpResponse:
    """For a load balancer: students can work for as long as the database answers."""
    if database_answers():
        return HttpResponse("ok\n", "text/plain")
    return HttpResponse(f"{ADVICE['database']}\n", "text/plain", status=503)


@login_not_required
@require_safe
def ready(request: HttpRequest) -> HttpResponse:
    checks = readiness(timezone.now())
    return JsonResponse(checks, status=200 if all(checks.values()) else 503)


@login_not_required
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    """The token is a setting and not a row, so that it works while the database is down."""
    if offered := request.headers.get("Authorization"):
        if not (settings.METRICS_TOKEN and constant_time_compare(offered, f"Bearer {settings.METRICS_TOKEN}")):
            return HttpResponse("That is not FAIRMARK_METRICS_TOKEN.\n", "text/plain", status=403)  # untranslated
    elif not request.user.is_authenticated:
        return redirect_to_login(request.path)
    elif not request.user.is_staff:
        raise Http404
    return HttpResponse(metrics_text(timezone.now()), "text/plain; version=0.0.4; charset=utf-8")
