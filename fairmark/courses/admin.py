from django.contrib import admin

from fairmark.common.admin import ReadOnlyAdmin
from fairmark.courses.models import Assignment, Course, Enrolment
from fairmark.courses.places import FIELDS


@admin.register(Course)
class CourseAdmin(ReadOnlyAdmin):
    list_display = ["title", "time_zone", "is_demo", "created_at"]
    list_filter = ["is_demo", "created_at"]
    search_fields = ["title"]
    ordering = ["-created_at"]


@admin.register(Enrolment)
class EnrolmentAdmin(ReadOnlyAdmin):
    fields = ["course", "user", "role", "login", "dropped_at", *FIELDS.values()]
    list_display = ["__str__", "login", "course", "role"]
    list_filter = ["role", ("user", admin.EmptyFieldListFilter), "course"]
    search_fields = ["name", "login", "email", "student_id", "course__title"]


@admin.register(Assignment)
class AssignmentAdmin(ReadOnlyAdmin):
    exclude = ["rubric", "has_practice", "has_extensions"]
    list_display = ["title", "course", "submissions_close_at", "reviews_close_at", "published_at"]
    list_filter = ["method", "course"]
    search_fields = ["title", "course__title"]
