"""Every page, in Chromium, against WCAG 2.2 AA. `python -m tests.gallery` shows the same pages, and what is found."""

from dataclasses import replace

import time_machine
from playwright.sync_api import sync_playwright

from fairmark.config.installation import PACKAGE_DIR
from tests.app.cohort import OPENS
from tests.app.test_every_route import routes
from tests.chromium import launch
from tests.gallery.exhibits import Gallery, list_partial_names
from tests.gallery.viewing import Easel, unlike

NO_PAGES = {"draft-save", "ready"}  # they send JSON, and the gallery gets only their refusals
SPOILT = """<img src="/nowhere.png"><div><svg width="400" height="9"></svg></div>
    <button class="primary"><small>Grey on green</small></button></main>"""


def test_every_page_is_shown_and_axe_finds_nothing_on_any(db):
    with time_machine.travel(OPENS, tick=False) as clock:
        gallery = Gallery(clock)
    assert not gallery.broken_scenes, "\n".join(gallery.broken_scenes)
    folder = PACKAGE_DIR / "templates"
    templates = {str(path.relative_to(folder)) for path in folder.rglob("*.html")}
    partials = {name for template in templates for name in list_partial_names(template)}
    assert {"grading/grades.html#curve_update", "grading/_run.html#run_progress"} <= partials
    rendered_names = {name for one in gallery.exhibits for name in (*one.templates, *one.partials)}
    unrendered_names = (templates | partials) - rendered_names
    assert not unrendered_names, f"Add scenes to tests/gallery/scenes.py that render {sorted(unrendered_names)}"
    # Many of the admin's routes refuse everybody, since most of it is read-only.
    assert {name for name, _ in routes() if not name.startswith("admin:")} - gallery.routes <= NO_PAGES

    faults, pages = [], unlike(gallery.exhibits)
    with sync_playwright() as playwright:
        easel = Easel(launch(playwright).new_page())
        for page in pages:
            easel.show(page)
            faults += [f"{page.name}: {fault}" for fault in easel.faults()]
        easel.show(replace(pages[0], html=pages[0].html.replace("</main>", SPOILT)))
        planted = {fault.partition(":")[0] for fault in easel.faults()}
    assert not faults, "\n".join(faults)
    assert planted >= {"not found", "image-alt", "sideways", "color-contrast"}
