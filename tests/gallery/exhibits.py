"""Every piece of HTML that the site sends, collected without a browser."""

import re
import traceback
from dataclasses import dataclass, field
from functools import cache
from unittest import mock

from django.template import PartialTemplate, Template
from django.template.defaulttags import PartialDefNode
from django.template.loader import get_template
from django.test import Client
from django.test.signals import template_rendered
from django.urls import Resolver404, resolve
from django.utils import timezone
from lxml import html

from tests.app.crowd import Crowd
from tests.app.errands import errands
from tests.app.visits import PHASES, admin_visits, page_visits, undone
from tests.gallery.scenes import SCENES, add_colour

STUDENTS = 24
ROWS = 8  # to a page, so that lists are short and have a second page
FETCHED = "//img/@src | //script/@src"  # what a page needs before it looks right
_request = Client.request
_render_partial_definition = PartialDefNode.render


@dataclass
class Exhibit:
    name: str  # such as "grading/grades GET published instructor"
    path: str
    status: int
    html: str
    templates: list[str]  # files rendered whole
    policy: str
    partials: set[str] = field(default_factory=set)  # partials rendered, such as "grading/grades.html#curve_chart"
    fetched: dict[str, tuple[str, bytes]] = field(default_factory=dict)  # the type and content at each address

    @property
    def is_page(self):
        """And not a fragment for htmx."""
        return self.html.lstrip().lower().startswith("<!doctype")


class Gallery:
    """The `exhibits` whose names match the pattern, and the `routes` that gave an answer. Needs a test database."""

    def __init__(self, clock, pattern=""):
        self.exhibits, self.routes, self.broken_scenes = [], set(), []
        self.pattern, self.scene = re.compile(pattern), None
        with (
            mock.patch.object(Client, "request", lambda client, **request: self._noted(client, request)),
            mock.patch.object(PartialDefNode, "render", _render_and_signal_partial),
            mock.patch("fairmark.common.http.PAGE_SIZE", ROWS),
            mock.patch("fairmark.accounts.rate.BATCH", 10**6),  # the clock stands still, so no minute ends
            undone(),
        ):
            crowd = Crowd(clock, STUDENTS)
            add_colour(crowd)
            for phase in PHASES:
                with undone():
                    self._tour(crowd, phase)

    def _tour(self, crowd, phase):
        self.scene = None
        world, people = crowd.world(phase)
        self._make(phase.value, page_visits(world, people))
        self._make("admin", admin_visits(people) if phase is PHASES[0] else [])
        for scene in SCENES.get(phase, []):
            self._play(scene, crowd, world, people)
        self._make("errand", errands(crowd, phase))

    def _play(self, scene, crowd, world, people):
        now, self.scene = timezone.now(), scene.__name__.replace("_", "-")
        try:
            with undone():
                self._make(self.scene, scene(crowd, world, people) or [])
        except Exception:  # the other pages are still worth seeing
            self.broken_scenes.append(traceback.format_exc(limit=5) + f"in the scene {scene.__name__}")
        crowd.clock.move_to(now)

    def _make(self, scene, visits):
        self.scene = scene
        for visit in visits:
            self.scene = f"{scene} {visit.role}"
            if not visit.route.startswith("api-") and self.pattern.search(self._name(visit.path, visit.method)):
                with visit.ready():
                    visit.send()
            self.scene = scene

    def _name(self, path, method):
        return f"{_place(path)} {method} {self.scene}"

    def _noted(self, client, request):
        response, path = _request(client, **request), request["PATH_INFO"]
        if response.status_code < 400:
            self.routes.add(_place(path).partition("/")[2])
        name = self._name(path, request["REQUEST_METHOD"])
        is_html = response.get("Content-Type", "").startswith("text/html") and not response.streaming
        if self.scene and is_html and response.content and self.pattern.search(name):
            templates = [one.name for one in response.templates if isinstance(one, Template) and one.name]
            partials = {_get_partial_name(one) for one in response.templates if isinstance(one, PartialTemplate)}
            policy = response.get("Content-Security-Policy", "")
            exhibit = Exhibit(name, path, response.status_code, response.text, templates, policy, partials)
            self.exhibits.append(exhibit)
            if exhibit.is_page:
                self._fetch_for(exhibit, client)
        return response

    def _fetch_for(self, exhibit, client):
        page = html.fromstring(exhibit.html)
        # Each file takes a process to draw, so the files are opened on one page only.
        opens_files = exhibit.name.startswith("viewer/work-preview GET with-files")
        addresses = page.xpath(FETCHED) + [f"{one}&alone" for one in page.xpath("//@data-pending") if opens_files]
        while addresses:
            if not (address := addresses.pop()).startswith("/static/"):
                answer = client.get(address)
                exhibit.fetched[address] = answer["Content-Type"], answer.getvalue()
                addresses += html.fromstring(answer.text).xpath(FETCHED) if address.endswith("&alone") else []


def list_partial_names(template_name):
    """Return "template_name#name" for each partial that the template defines."""
    nodes = get_template(template_name).template.nodelist.get_nodes_by_type(PartialDefNode)
    return [f"{template_name}#{node.partial_name}" for node in nodes]


def _get_partial_name(partial):
    return f"{partial.origin.template_name}#{partial.name}"


def _render_and_signal_partial(node, context):
    """Send `template_rendered` for an inline partial, which Django's test instrumentation omits."""
    if node.inline:
        partial = PartialTemplate(node.nodelist, node.origin, node.partial_name)
        template_rendered.send(sender=partial, template=partial, context=context)
    return _render_partial_definition(node, context)


@cache
def _place(path):
    try:
        found = resolve(path)
    except Resolver404:
        return "common/nowhere"
    package = "admin" if found.namespace == "admin" else found.func.__module__.split(".")[1]
    return f"{package}/{found.view_name}"
