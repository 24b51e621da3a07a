import pytest
from django.contrib import admin
from django.test import Client
from django.urls import reverse
from lxml import html

from fairmark.courses.schedule import Phase
from tests.app.cohort import browser
from tests.app.test_every_route import RULES, build_world, routes

INLINE = "//script[not(@src)][not(@type='application/json')] | //style | //@style | //@*[starts-with(name(), 'on')]"


@pytest.mark.slow
def test_every_page_has_the_policy_and_needs_nothing_that_it_forbids(make_cohort):
    _, world, people, _ = build_world(make_cohort, Phase.PUBLISHED)
    clients = {role: browser(person) for role, person in people.items()}
    pages = [Client().get(path) for path in ("/sign-in/", "/no/such/page/", "/join/open-sesame/")]
    for name, parts in routes():
        if name.startswith(("admin:", "api-")):
            continue
        rule = RULES[name]
        path = reverse(name, kwargs={part: world.get(rule.names.get(part, part), 999_999) for part in parts})
        pages += [clients[role].get(path) for role in ("student", "instructor") if role in rule.who]
    site = clients["administrator"]
    pages += [site.get(reverse(name)) for name in ("admin:index", "admin:accounts_user_add")]
    for model in admin.site._registry:
        route = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        pages.append(site.get(reverse(f"{route}_changelist")))
        pages += [site.get(reverse(f"{route}_change", args=[row.pk])) for row in model.objects.all()[:1]]

    for page in pages:
        path, policy = page.request["PATH_INFO"], page["Content-Security-Policy"]
        assert (page["X-Content-Type-Options"], "unsafe" in policy) == ("nosniff", False), path
        if page["Content-Type"].startswith("text/html") and page.text.strip():
            assert "default-src 'self'" in policy, path
            assert not html.fromstring(page.text).xpath(INLINE), path
