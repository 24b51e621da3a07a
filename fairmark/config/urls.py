from django.conf import settings
from django.contrib import admin
from django.urls import include, path
from django.utils.translation import gettext_lazy as _

from fairmark.accounts import urls as accounts
from fairmark.api import urls as api
from fairmark.appeals import urls as appeals
from fairmark.checks import urls as checks
from fairmark.courses import urls as courses
from fairmark.drafts import urls as drafts
from fairmark.grading import urls as grading
from fairmark.insights import urls as insights
from fairmark.lms import urls as lms
from fairmark.lti import urls as lti
from fairmark.notices import urls as notices
from fairmark.operations import urls as operations
from fairmark.portal import urls as portal
from fairmark.practice import urls as practice
from fairmark.reviews import urls as reviews
from fairmark.rosters import urls as rosters
from fairmark.rubrics import urls as rubrics
from fairmark.selfassessment import urls as selfassessment
from fairmark.submissions import urls as submissions
from fairmark.teams import urls as teams
from fairmark.terms import urls as terms
from fairmark.viewer import urls as viewer

admin.site.site_header = admin.site.site_title = _("Fairmark administration")
admin.site.enable_nav_sidebar = False

urlpatterns = [
    *portal.pages,
    *operations.pages,
    *accounts.pages,
    *courses.pages,
    *drafts.pages,
    *submissions.pages,
    *practice.pages,
    *checks.pages,
    *appeals.pages,
    *reviews.pages,
    *grading.pages,
    *insights.pages,
    *lms.pages,
    *lti.pages,
    *notices.pages,
    *rosters.pages,
    *rubrics.pages,
    *selfassessment.pages,
    *teams.pages,
    *terms.pages,
    *viewer.pages,
    path("api/v1/", include(api.paths)),
    path("admin/", admin.site.urls),
]
if settings.OIDC:
    urlpatterns.append(path("sso/", include("fairmark.sso.urls")))

handler500 = "fairmark.operations.errors.server_error"
