"""The staff's page of a submission belongs to a lower package, so its include asks for these itself."""

from django import template

from fairmark.selfassessment.selectors import self_assessments_of

register = template.Library()
register.simple_tag(self_assessments_of)
