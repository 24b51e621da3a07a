"""An instructor at the People page."""

import re

from django.urls import reverse

from tests.app.cohort import browser, upload


class Registry:
    def __init__(self, instructor):
        self.course, self.client = instructor.course, browser(instructor)

    def get(self, route, *arguments, **query):
        return self.client.get(reverse(route, args=[self.course.pk, *arguments]), query)

    def post(self, route, *arguments, **data):
        return self.client.post(reverse(route, args=[self.course.pk, *arguments]), data, follow=True)

    def preview(self, content, **choices):
        """Paste text or upload bytes, and make choices on the page that follows."""
        sent = {"text": content} if isinstance(content, str) else {"file": upload("class.csv", content)}
        page = self.post("roster-upload", **sent)
        return self.client.post(page.wsgi_request.path, choices) if choices else page

    def confirm(self, page, **choices):
        key = re.search(r'name="confirm" value="(\w+)"', page.text)
        data = {**dict(page.wsgi_request.POST.lists()), **choices, "confirm": key[1] if key else ""}
        return self.client.post(page.wsgi_request.path, data, follow=True)

    def add(self, content, **choices):
        return self.confirm(self.preview(content, **choices))

    def place(self, login):
        return self.course.enrolments.get(login=login)

    def link(self, login):
        return reverse("invitation", args=[self.place(login).invite_code])

    def students(self, *fields):
        places = self.course.enrolments.filter(role="student", dropped_at=None).order_by("pk")
        return list(places.values_list(*fields, flat=len(fields) == 1))
