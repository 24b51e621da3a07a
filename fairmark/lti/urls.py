from django.urls import path

from fairmark.lti.views import choosing, course, entering, launching, registering

pages = [
    path("lti/jwks.json", launching.keys, name="lti-keys"),
    path("lti/login/", launching.login, name="lti-login"),
    path("lti/launch/", launching.launch, name="lti-launch"),
    path("lti/choose/", choosing.choose, name="lti-choose"),
    path("lti/register/<slug:code>/", registering.register, name="lti-register"),
    path("lti/launches/<slug:nonce>/", entering.enter, name="lti-enter"),
    path("lti/launches/<slug:nonce>/connect/", entering.connect, name="lti-connect"),
    path("courses/<uuid:course_id>/lms/", course.overview, name="lti-course"),
    path("courses/<uuid:course_id>/lms/sync/", course.sync, name="lti-sync"),
    path("courses/<uuid:course_id>/lms/unlink/", course.unlink, name="lti-unlink"),
    path("assignments/<uuid:assignment_id>/lms/", course.grades, name="lti-grades"),
    path("assignments/<uuid:assignment_id>/lms/retry/", course.retry, name="lti-retry"),
    path("assignments/<uuid:assignment_id>/lms/column/", course.column, name="lti-column"),
]
