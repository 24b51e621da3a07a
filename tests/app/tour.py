"""Every request that the site can answer, for a class of some size, in each phase."""

from itertools import chain

from django.contrib import messages

from fairmark.courses.schedule import Phase
from tests.app.errands import errands
from tests.app.test_api_routes import PARTS
from tests.app.test_every_route import routes
from tests.app.visits import admin_visits, api_visits, page_visits


def visits_in(crowd, phase):
    """Each must be made before the next is asked for. Roll everything back afterwards."""
    world, people = crowd.world(phase)
    in_admin = admin_visits(people) if phase is Phase.PUBLISHED else []
    return chain(page_visits(world, people), api_visits(world, people), in_admin, errands(crowd, phase))


def is_refusal(response):
    told = getattr(response.wsgi_request, "_messages", None)
    return response.status_code >= 400 or any(one.level == messages.ERROR for one in told or [])


def route_names():
    named = {name for name, _ in routes() if not name.endswith("None")}
    return named | {name for name in PARTS if name.startswith("api-")}
