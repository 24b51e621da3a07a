from celery import Celery

app = Celery("fairmark")
app.config_from_object("django.conf:settings", namespace="CELERY")
