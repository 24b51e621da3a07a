"""What must not grow with the class, and what keeps pages light, over every route."""

from collections import defaultdict
from pathlib import PurePosixPath

import pytest
from django.test import Client
from lxml import html

from tests.app.crowd import Crowd
from tests.app.tour import is_refusal, visits_in
from tests.app.visits import PHASES, query_count, undone

SMALL, LARGE = 30, 90  # a list of the class fills a page only at the second, and each has someone of every sort
BATCHES = 3  # more statements that the database may need to take in a change to the larger class
REWEIGHTING = "POST rubric (new weights) as instructor"  # an update for each grade and rank that the rubric can give
# What a page must hold for each script to have work to do.
NEEDS = {
    "site.js": "//body",
    "htmx-2.min.js": "//@*[starts-with(name(), 'hx-')]",
    "form-recovery.js": "//@*[starts-with(name(), 'hx-')]",
    "form-errors.js": "//*[@role='alert' and @autofocus]",
    "drafts.js": "//*[@data-draft]",
    "ranking.js": "//*[@data-ranking]",
    "ratings.js": "//*[@data-rating-form]",
    "scoring.js": "//*[@data-scoring or @data-min-feedback]",
    "shortcuts.js": "//kbd",
    "viewer.js": "//*[contains(@class, 'viewer')]",
    "line-comments.js": "//*[@data-comments]",
    "lti.js": "//*[@data-to-lms or @data-registered]",
    "upload.js": "//*[@data-upload]",
    "preview.js": "//*[@data-preview]",
}


def tour(clock, students, phase):
    """Each request by name, with its response, its number of queries, and whether it changes the whole class."""
    answers = {}
    with undone():
        crowd = Crowd(clock, students)
        for visit in visits_in(crowd, phase):
            with visit.ready() as statements:
                response = visit.send()
            answers[visit.name] = response, query_count(statements), visit.is_bulk
    clock.move_to(crowd.began)
    return answers


def faults_of_weight(response):
    page = html.fromstring(response.text)
    scripts = {PurePosixPath(source).name for source in page.xpath("//script/@src")}
    yield from (f"loads {script} for nothing" for script in scripts if not page.xpath(NEEDS.get(script, "false()")))
    if page.xpath(NEEDS["htmx-2.min.js"]) and "htmx-2.min.js" not in scripts:
        yield "lacks htmx"


@pytest.mark.slow
@pytest.mark.parametrize("phase", PHASES)
def test_no_route_makes_more_queries_for_a_larger_class_or_loads_an_idle_script(db, clock, phase, monkeypatch):
    monkeypatch.setattr("fairmark.accounts.rate.BATCH", 10**6)  # or one request in so many has a query for the rate
    small, large = (tour(clock, students, phase) for students in (SMALL, LARGE))
    faults = defaultdict(list)
    for name, (response, queries, is_bulk) in large.items():
        if queries > small[name][1] + BATCHES * is_bulk and name != REWEIGHTING:
            faults[name].append(f"{small[name][1]} queries, then {queries}")
        if is_refusal(response) != is_refusal(small[name][0]):
            faults[name].append("is refused in one class alone")
        if not response.streaming and response.content.startswith(b"<!doctype"):
            faults[name] += faults_of_weight(response)
    assert not any(faults.values()), "\n".join(f"{name}: {found}" for name, found in faults.items() if found)
    assert sum(not is_refusal(response) for response, *_ in large.values()) > 150


def test_pages_and_their_assets_are_compressed_and_the_assets_are_kept_for_good(db):
    client = Client(headers={"Accept-Encoding": "gzip"})
    assert client.get("/sign-in/")["Content-Encoding"] == "gzip"
    assets = html.fromstring(Client().get("/sign-in/").text).xpath("//script/@src | //link[@rel='stylesheet']/@href")
    assert len(assets) == 2
    for response in map(client.get, assets):
        assert response["Content-Encoding"] == "gzip"
        assert "immutable" in response["Cache-Control"]
