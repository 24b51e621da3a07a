"""A request to every route that it can answer, from the routes' own rules."""

from collections import deque
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from http.cookies import SimpleCookie

from django.contrib import admin
from django.db import connection, transaction
from django.test import Client
from django.urls import reverse

from fairmark.courses.schedule import Phase
from tests.app.cohort import api, browser
from tests.app.routes.api import OPERATIONS
from tests.app.test_api_routes import PARTS
from tests.app.test_every_route import RULES, routes

# The latest comes first, since it has the most to download and to change. Nothing of a class is in an upcoming one.
PHASES = [Phase.PUBLISHED, Phase.GRADING, Phase.REVIEWING, Phase.SUBMITTING]
# Of each group, the first whom a route's rule lets in makes the request.
ASKERS = [("student",), ("instructor", "ta", "administrator")]


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


@dataclass
class Visit:
    route: str
    role: str
    client: Client
    path: str
    method: str = "GET"
    data: object = None
    headers: dict = field(default_factory=dict)
    note: str = ""  # tells it from the request that the route's rule gives
    is_bulk: bool = False  # it takes in or changes the whole class
    status: int | None = None  # once it has been sent

    @property
    def name(self):
        return " ".join(filter(None, [self.method, self.route, self.note and f"({self.note})", "as", self.role]))

    @contextmanager
    def ready(self):
        """Gives a list that collects the queries. What happens inside is undone, in the browser too."""
        cookies, statements = SimpleCookie(self.client.cookies), []

        def noted(execute, statement, *arguments):
            statements.append(statement)
            return execute(statement, *arguments)

        with undone(), connection.execute_wrapper(noted):
            yield statements
        self.client.cookies = cookies

    def send(self):
        """Reads the response to its end, and keeps none of a stream."""
        data = self.data() if callable(self.data) else self.data
        options = {"content_type": "application/json"} if self.route.startswith("api-") and self.method != "GET" else {}
        response = getattr(self.client, self.method.lower())(self.path, data, headers=self.headers, **options)
        deque(response if response.streaming else [], maxlen=0)
        self.status = response.status_code
        return response


def page_visits(world, people):
    signed_in = cache(lambda role: browser(people[role]))
    for name, parts in routes():
        if name in RULES:
            for role, path, data in _requests(name, parts, RULES[name], world):
                yield (opening := Visit(name, role, signed_in(role), path))
                if data or RULES[name].writes or opening.status != 200:  # or posting only shows the page again
                    yield Visit(name, role, signed_in(role), path, "POST", data)


def api_visits(world, people):
    with_token = cache(lambda role: api(people[role]))
    for operation, rule in OPERATIONS.items():
        method, name = operation.replace(" ", " api-").split()
        for role, path, data in _requests(name, PARTS[name], rule, world):
            yield Visit(name, role, with_token(role), path, method, data)


def _requests(name, parts, rule, world):
    """For each who asks: their role, the path and the data. Nothing if the world lacks what the path names."""

    def looked_up(value):
        return list(map(looked_up, value)) if isinstance(value, list) else world.get(value, value)

    keys = {part: rule.names.get(part, part) for part in parts}
    if set(keys.values()) <= set(world):
        path = reverse(name, kwargs={part: world[key] for part, key in keys.items()})
        roles = [next((role for role in group if role in rule.who), None) for group in ASKERS]
        for role in ["student"] if "visitor" in rule.who else filter(None, roles):
            yield role, path, {key: looked_up(value) for key, value in rule.data.items()}


def admin_visits(people):
    """Each page for an object shows the newest of its kind."""
    client = browser(people["administrator"])
    models = {f"admin:{one._meta.app_label}_{one._meta.model_name}_": one for one in admin.site._registry}
    for name, parts in admin_routes():
        kind = next((model for start, model in models.items() if name.startswith(start)), None)
        newest = kind and kind.objects.order_by("pk").last()
        values = {part: "courses" if part == "app_label" else getattr(newest, "pk", 1) for part in parts}
        method = "POST" if name == "admin:logout" else "GET"
        yield Visit(name, "administrator", client, reverse(name, kwargs=values), method)


def admin_routes():
    """Those without a name only redirect."""
    return [(name, parts) for name, parts in routes() if name.startswith("admin:") and name != "admin:None"]


def query_count(statements):
    """A bulk insert counts once, however many batches the database takes it in."""
    heads = [one.partition(" VALUES ")[0].partition(" SELECT ")[0] for one in statements]
    is_bulk = [one.startswith("INSERT") and ("), (" in one or "UNNEST" in one) for one in statements]
    return len(statements) - sum(
        bulk and head == following for bulk, head, following in zip(is_bulk, heads, heads[1:], strict=False)
    )
