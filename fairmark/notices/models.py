from django.db import models

from fairmark.courses.models import Enrolment


class OptOut(models.Model):
    """Whoever gets a place's mail wants no more of it. If the address is corrected, mail starts again."""

    place = models.OneToOneField(Enrolment, models.CASCADE, primary_key=True, related_name="opt_out")
    address = models.CharField(max_length=254)


class Noticed(models.Model):
    """An event that the sweep has dealt with, so that later sweeps need not look at its class again."""

    key = models.CharField(max_length=150, primary_key=True)
    created_at = models.DateTimeField()
