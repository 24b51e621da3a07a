"""Django's settings. Everything that an administrator can change comes from the environment."""

import gc
import os
import re
import ssl
import zlib
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
import environ
from django.core.exceptions import ImproperlyConfigured
from django.utils.csp import CSP

from fairmark import language
from fairmark.config.installation import PACKAGE_DIR, count_setting, data_directory, language_setting, secret_key
from fairmark.mail.server import mail_settings
from fairmark.sso.configuration import passwords_setting, provider_setting

django_stubs_ext.monkeypatch()  # lets annotations such as ModelAdmin[User] run
# Python's own 700 has it look for cycles in every request, and spend a fifth of a large job doing so.
gc.set_threshold(20_000)
env = environ.Env()

DATA_DIR = data_directory()
SECRET_KEY = secret_key(DATA_DIR)
DEBUG = False

# Addresses

SITE_URL = env.str("FAIRMARK_URL", "").rstrip("/")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *env.list("FAIRMARK_ALLOWED_HOSTS", default=[])]
if SITE_URL:
    if not re.fullmatch(r"https?://[^/\s]+", SITE_URL):
        raise ImproperlyConfigured("FAIRMARK_URL must look like https://grades.uni.example, with no path.")
    ALLOWED_HOSTS.append(urlsplit(SITE_URL).hostname)
    CSRF_TRUSTED_ORIGINS = [SITE_URL]
if SITE_URL.startswith("https://"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    SECURE_SSL_HOST = urlsplit(SITE_URL).netloc
    SECURE_REDIRECT_EXEMPT = ["^(healthz|readyz|metrics)$"]  # asked from behind the proxy
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SILENCED_SYSTEM_CHECKS = ["security.W021"]  # browsers' preload list is for a domain's owner to join
# How many proxies in front each add an address to X-Forwarded-For.
PROXIES = count_setting("FAIRMARK_PROXIES", int(SITE_URL.startswith("https://")), least=0, most=9)

# The application

INSTALLED_APPS = [
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
    "drf_spectacular",
    "fairmark.jobs",
    "fairmark.mail",
    "fairmark.accounts",
    "fairmark.courses",
    "fairmark.drafts",
    "fairmark.submissions",
    "fairmark.practice",
    "fairmark.reviews",
    "fairmark.viewer",
    "fairmark.selfassessment",
    "fairmark.grading",
    "fairmark.checks",
    "fairmark.appeals",
    "fairmark.insights",
    "fairmark.lms",
    "fairmark.notices",
    "fairmark.rosters",
    "fairmark.lti",
    "fairmark.rubrics",
    "fairmark.teams",
    "fairmark.terms",
    "fairmark.operations",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "fairmark.common.middleware.CompressText",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "fairmark.operations.measuring.measure",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "fairmark.api.errors.in_one_format",
    "fairmark.common.middleware.receive",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "fairmark.operations.rate.limit_requests",
    "django.middleware.common.CommonMiddleware",
    "fairmark.accounts.rejected_forms.FormOwnerMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "fairmark.courses.archive.note_writes",
    "fairmark.common.middleware.ShowRefusals",
]
ROOT_URLCONF = "fairmark.config.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [PACKAGE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "django.templatetags.i18n",
                "django.templatetags.static",
                "fairmark.common.filters",
                "fairmark.common.form_owner",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
FORM_RENDERER = "fairmark.common.forms.Renderer"
TIME_ZONE = "UTC"
LANGUAGE_CODE = language_setting()
LOCALE_PATHS = [language.TRANSLATIONS]
SECURE_CSP = {
    "default-src": [CSP.SELF],
    "base-uri": [CSP.NONE],
    "form-action": [CSP.SELF],
    "frame-ancestors": [CSP.NONE],
    "object-src": [CSP.NONE],
}

# Storage

_database_url = env.str("DATABASE_URL", "") or "sqlite:///fairmark.sqlite3"
if not _database_url.startswith(("postgres://", "postgresql://", "sqlite://")):
    raise ImproperlyConfigured("DATABASE_URL must begin with postgres:// or sqlite://.")
DATABASES: dict[str, dict[str, Any]] = {"default": env.db_url_config(_database_url)}
DATABASES["default"] |= {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["NAME"] = DATA_DIR / DATABASES["default"]["NAME"]
    DATABASES["default"]["OPTIONS"] = {
        # A deferred transaction fails at once when it turns from reading to writing; an immediate one queues.
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        # FULL: a receipt must outlive a power cut. And what is erased must leave the file.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
    }
else:
    # Without these, a request waits for many minutes on a server that has vanished. The address can override them.
    _patience = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 5, "tcp_user_timeout": 30_000}
    DATABASES["default"]["OPTIONS"] = _patience | DATABASES["default"].get("OPTIONS", {})
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

FILES = env.str("FAIRMARK_FILES", "") or str(DATA_DIR / "uploads")
STORAGES: dict[str, Any] = {"staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"}}
if _s3 := re.fullmatch(r"s3://([\w.-]+)((?:/[\w.-]+)*)/?", FILES):
    _bucket = {"bucket_name": _s3[1], "location": _s3[2].lstrip("/")}
    STORAGES["default"] = {"BACKEND": "fairmark.common.s3.Bucket", "OPTIONS": _bucket}
elif Path(FILES).is_absolute():
    MEDIA_ROOT = Path(FILES)
    STORAGES["default"] = {"BACKEND": "fairmark.common.storage.Folder"}
else:
    raise ImproperlyConfigured("FAIRMARK_FILES must be a folder's full path, or look like s3://bucket/prefix.")
MAX_REQUEST_BYTES = 110 * 1024**2

# Static files are served from the package. Their address changes with their content, so browsers keep them for good.

STATICFILES_DIRS = [PACKAGE_DIR / "static"]
_assets = [path.read_bytes() for path in sorted(STATICFILES_DIRS[0].iterdir())]
_assets += [version(library).encode() for library in ("django", "django-htmx")]
STATIC_URL = f"/static/{zlib.crc32(b''.join(_assets)):08x}/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_IMMUTABLE_FILE_TEST = "."

# Accounts

AUTH_USER_MODEL = "accounts.User"
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
CSRF_FAILURE_VIEW = "fairmark.accounts.rejected_forms.render_rejected_form"
PASSWORD_HASHERS = ["fairmark.accounts.hashers.Argon2Hasher"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
OIDC = provider_setting(SITE_URL)
PASSWORDS = passwords_setting(OIDC)
if OIDC:
    MIDDLEWARE.append("fairmark.sso.middleware.take_places")

# Mail

SENDS_MAIL = bool(env.str("FAIRMARK_MAIL_URL", ""))
if SENDS_MAIL:
    if not SITE_URL:
        raise ImproperlyConfigured("Mail holds links to the site, so FAIRMARK_MAIL_URL needs FAIRMARK_URL as well.")
    _sender = env.str("FAIRMARK_MAIL_FROM", "") or f"Fairmark <fairmark@{urlsplit(SITE_URL).hostname}>"
    vars().update(mail_settings(env.str("FAIRMARK_MAIL_URL"), sender=_sender))

# The API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "fairmark.accounts.authentication.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["fairmark.common.api.LimitedJSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "fairmark.common.api.OneFormat",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "fairmark.common.api.handle_error",
    "COERCE_DECIMAL_TO_STRING": False,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Fairmark",
    "VERSION": "1",
    "COMPONENT_SPLIT_REQUEST": True,  # which describes uploads
    "POSTPROCESSING_HOOKS": [],  # choices stay beside their fields
}

# Background work

JOB_HANDLERS = {
    "clean": "fairmark.submissions.copies.copy_make",
    "mail": "fairmark.mail.sending.message_send",
    "lti roster": "fairmark.lti.syncing.roster_sync",
    "lti scores": "fairmark.lti.sending.scores_send",
    "grade": "fairmark.grading.computing.run_compute",
    "precision": "fairmark.grading.precision.precision_compute",
    "rank checks": "fairmark.checks.planning.plan_compute",
    "report": "fairmark.insights.reporting.report_compute",
    "trial": "fairmark.insights.trying.trial_compute",
    "vacuum": "fairmark.terms.erasing.vacuum.vacuum_database",
}
QUICK_JOBS = {"clean", "mail", "lti roster", "lti scores"}  # these go to the worker, and all others to the grader
JOB_THREADS = {
    "worker": count_setting("FAIRMARK_WORKER_THREADS", 4),
    "grader": count_setting("FAIRMARK_GRADER_THREADS", 2),
}
TEXT_MODEL = env.str("FAIRMARK_TEXT_MODEL", "")
_sweep_seconds = {
    "fairmark.jobs.tasks.sweep": 10,  # resend due and lapsed jobs
    "fairmark.jobs.tasks.sweep_for_graders": 10,  # likewise, without waiting behind the worker's backlog
    "fairmark.grading.tasks.sweep": 10,  # grade assignments that have closed
    "fairmark.insights.tasks.sweep": 10,  # report on new grades
    "fairmark.lti.tasks.sweep": 10,  # send grades to an LMS, and read its class lists
    "fairmark.notices.tasks.sweep": 30,  # queue notices that are due
    "fairmark.reviews.tasks.sweep": 60,  # release old open reviews
    "fairmark.workflows.handing_in.update_all_pending": 60,
    "fairmark.submissions.uploads.delete_expired_uploads": 3600,
    "fairmark.accounts.tasks.sweep": 3600,  # forget old counts of attempts
    "fairmark.rosters.tasks.sweep": 3600,  # delete abandoned class lists
    "fairmark.operations.tasks.sessions_expire": 3600,
    "fairmark.operations.orphans.sweep": 6 * 3600,  # warn of stored files that no row names
    "fairmark.operations.tasks.sweep": 10,  # show that sweeps arrive
}
CELERY_BEAT_SCHEDULE: dict[str, dict[str, Any]] = {
    # They expire, so that a worker which comes back after a day does not run a day's worth.
    sweep: {
        "task": "fairmark.operations.tasks.alone",
        "args": [sweep],
        "schedule": seconds,
        "options": {"expires": 120},
    }
    for sweep, seconds in _sweep_seconds.items()
}
CELERY_TASK_DEFAULT_QUEUE = "worker"
CELERY_BEAT_SCHEDULE["fairmark.jobs.tasks.sweep_for_graders"]["options"]["queue"] = "grader"
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False  # the sweep sends again
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = True  # cancels none of ours, and Celery warns without it
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_URL = env.str("REDIS_URL", "")
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = {"socket_connect_timeout": 2, "socket_timeout": 5, "max_retries": 0}
if CELERY_BROKER_URL.startswith("rediss://"):
    CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": ssl.CERT_REQUIRED}  # kombu would accept any certificate
elif CELERY_BROKER_URL and not CELERY_BROKER_URL.startswith("redis://"):
    raise ImproperlyConfigured("REDIS_URL must begin with redis:// or rediss://.")
elif not CELERY_BROKER_URL:
    _broker = DATA_DIR / "broker"
    _broker.mkdir(exist_ok=True)
    CELERY_BROKER_URL = "embedded"  # never looked up, but kombu warns without one
    CELERY_BROKER_TRANSPORT = "fairmark.jobs.broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        **dict.fromkeys(("data_folder_in", "data_folder_out", "control_folder"), str(_broker)),
        "polling_interval": 0.05,
    }
    # On a polled broker, a worker that has reached its prefetch limit sleeps for two seconds.
    CELERY_WORKER_PREFETCH_MULTIPLIER = 1000

# Operations

WEB_PROCESSES = count_setting("FAIRMARK_WEB_PROCESSES", min(os.cpu_count() or 1, 4))
METRICS_TOKEN = env.str("FAIRMARK_METRICS_TOKEN", "")
_log_level = env.str("FAIRMARK_LOG_LEVEL", "").upper() or "WARNING"
if _log_level not in ("INFO", "WARNING", "ERROR"):
    raise ImproperlyConfigured("FAIRMARK_LOG_LEVEL must be info, warning or error.")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "fairmark.operations.logs.JsonFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "fairmark": {"level": _log_level},
        # Named, so that they lose the handlers which would write or mail an error's full text.
        "django": {"level": "WARNING"},
        "waitress.queue": {"level": "ERROR"},  # it warns of every request that waits for a thread
        # Refused requests are routine.
        "django.request": {"level": "ERROR"},
        "django.security.csrf": {"level": "ERROR"},
    },
}
