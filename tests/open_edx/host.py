"""Serves Open edX's LTI consumer, with a few lines in place of the rest of Open edX. Its people are invented.

The tokens, keys, deep links, class list and scores all go through the consumer's own views and models.
Usage: .venv/open-edx/bin/python host.py PORT TOOL_URL
"""

import json
import sys
from types import SimpleNamespace
from unittest.mock import patch

import django
from django.conf import settings
from django.core.management import call_command
from django.http import HttpResponse, JsonResponse
from django.urls import include, path
from django.utils.html import format_html

PORT, TOOL = sys.argv[1:]
COURSE = "course-v1:Invented+Logic+2027"
BLOCK = "block-v1:Invented+Logic+2027+type@lti_consumer+block@peer"
PEOPLE = {
    "teacher": ("staff", "Ines Teacher", "ines@lms.example"),
    "ada": ("student", "Ada Okoro", "ada@uni.example"),
    "ben": ("student", "Ben Roth", "ben@uni.example"),
    "noor": ("student", "Noor Haddad", "noor@uni.example"),
}

settings.configure(
    SECRET_KEY="for tests",
    ALLOWED_HOSTS=["localhost", "127.0.0.1"],
    ROOT_URLCONF=__name__,
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "config_models", "lti_consumer"],
    MIDDLEWARE=["edx_django_utils.cache.middleware.RequestCacheMiddleware", f"{__name__}.as_staff"],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "edx.sqlite3"}},
    MIGRATION_MODULES=dict.fromkeys(["auth", "contenttypes", "lti_consumer"]),
    TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}],
    DEBUG=True,
    LMS_ROOT_URL=f"http://localhost:{PORT}",
    PLATFORM_NAME="Open edX",
    USAGE_ID_PATTERN="(?P<usage_id>[^/]+)",
)
django.setup()

from django.contrib.auth.models import User  # noqa: E402
from lti_consumer import api, data, models  # noqa: E402
from opaque_keys.edx.keys import CourseKey, UsageKey  # noqa: E402

gradebook = {}
block = SimpleNamespace(
    lti_1p3_passport_id=None,
    display_name="Peer review",
    context_id=COURSE,
    scope_ids=SimpleNamespace(usage_id=BLOCK),
    weight=100,
    has_score=True,
    is_past_due=lambda: False,
    max_score=lambda: 100,
    set_user_module_score=lambda user, share, *_: gradebook.update({user: share}),
)
members = {
    number: {"id": number, "roles": [role], "name": name, "email": email}
    for number, (role, name, email) in enumerate(PEOPLE.values())
}
patch.multiple(
    "lti_consumer.plugin.compat",
    load_enough_xblock=lambda _: block,
    load_block_as_user=lambda _: block,
    get_user_from_external_user_id=lambda subject: subject,
    user_has_studio_write_access=lambda *_: True,
    get_course_members=lambda _: members,
    merge_course_forum_roles=lambda *_: None,
    batch_get_or_create_externalids=lambda _: [SimpleNamespace(external_user_id=subject) for subject in PEOPLE],
).start()


def as_staff(respond):
    def middleware(request):
        request.user = User(username="staff")
        return respond(request)

    return middleware


def start_url(subject, choosing=False):
    role, name, email = PEOPLE[subject]
    launch = data.Lti1p3LaunchData(
        subject, role, tool.config_id, BLOCK, name=name, email=email, context_id=COURSE, context_title="Logic"
    )
    return api.get_lti_1p3_launch_start_url(launch, True) if choosing else api.get_lti_1p3_content_url(launch)


def unit(request, subject):
    frame = '<iframe src="{}" width="900" height="600"></iframe>'
    return HttpResponse(format_html(frame, request.GET.get("show") or start_url(subject, "choose" in request.GET)))


def cookie(request):
    """Says whether a cookie comes back that asks to be sent everywhere."""
    if "back" in request.GET:
        return HttpResponse("kept" if request.COOKIES.get("canary") else "blocked")
    response = HttpResponse(status=302, headers={"Location": "?back"})
    response.set_cookie("canary", "1", samesite="None", secure=True)
    return response


def sign(request):
    return HttpResponse(tool.get_lti_consumer().key_handler.encode_and_sign(json.loads(request.body)))


urlpatterns = [
    path("api/", include("lti_consumer.plugin.urls", namespace="lti_consumer")),
    path("unit/<subject>/", unit),
    path("start/<subject>/", lambda _, subject: HttpResponse(start_url(subject))),
    path("cookie/", cookie),
    path("favicon.ico", lambda _: HttpResponse(status=204)),
    path("sign/", sign),
    path("gradebook/", lambda _: JsonResponse(gradebook)),
    path("ids/", lambda _: JsonResponse({"client": tool.lti_1p3_client_id, "passport": passport.passport_id})),
]

call_command("migrate", run_syncdb=True, verbosity=0, skip_checks=True)
models.CourseAllowPIISharingInLTIFlag.objects.create(course_id=CourseKey.from_string(COURSE), enabled=True)
passport = models.Lti1p3Passport.objects.create(lti_1p3_tool_keyset_url=f"{TOOL}/lti/jwks.json")
assert passport.lti_1p3_private_key  # made on first use, by each copy of the row that lacks one
tool = models.LtiConfiguration.objects.create(
    version="lti_1p3",
    config_store="CONFIG_ON_DB",
    location=UsageKey.from_string(BLOCK),
    lti_1p3_passport=passport,
    lti_1p3_oidc_url=f"{TOOL}/lti/login/",
    lti_1p3_launch_url=f"{TOOL}/lti/launch/",
    lti_advantage_deep_linking_enabled=True,
    lti_advantage_deep_linking_launch_url=f"{TOOL}/lti/choose/",
    lti_advantage_enable_nrps=True,
    lti_advantage_ags_mode="declarative",
)
call_command("runserver", f"127.0.0.1:{PORT}", use_reloader=False, skip_checks=True)
