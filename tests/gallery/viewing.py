"""Showing exhibits in Chromium, with the site's own styles, scripts and content security policy."""

import re
from functools import cache
from importlib.resources import files
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.staticfiles import finders
from lxml import html

SITE = "http://localhost"  # never reached: every request is answered here
DESKTOP, PHONE, NARROWEST = ({"width": width, "height": 800} for width in (1280, 390, 320))
TAGS = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]
# What can change with the colours or the width. The rest is checked once.
CHANGEABLE = [
    "color-contrast",
    "link-in-text-block",
    "target-size",
    "scrollable-region-focusable",
    "link-name",
    "button-name",
]
OUTLINE = {"h2", "h3", "table", "select", "textarea"}  # a template is seen with each of these that it can hold
_WRITE = """([path, source]) => new Promise((resolve) => {
  history.replaceState(null, "", path);
  document.open();
  addEventListener("load", () => resolve());
  document.write(source);
  document.close();
})"""
_SHORTEN = """() => document.querySelectorAll(":is(option:not(:checked), tr, li):nth-child(n+13)")
  .forEach((one) => one.remove())"""
_AXE = """async (runOnly) => {
  const options = { runOnly, rules: { "target-size": { enabled: true } }, resultTypes: ["violations"], preload: false };
  if (!runOnly.includes("wcag22aa")) delete options.rules;
  const { violations } = await axe.run(document, options);
  return violations.flatMap(({ id, nodes }) => nodes.map(({ html, any, all, none }) =>
    `${id}: ${html.replace(/\\s+/g, " ").slice(0, 150)} (${[...any, ...all, ...none][0]?.message})`));
}"""
_OVERFLOW = """() => {
  const { scrollWidth, clientWidth } = document.documentElement;
  if (scrollWidth <= clientWidth) return [];
  const reach = (one) => one.getBoundingClientRect().right;
  const culprit = [...document.body.querySelectorAll("*")].find((one) => Math.abs(reach(one) - scrollWidth) < 1);
  return [`sideways: ${scrollWidth} px wide ${culprit?.outerHTML.replace(/\\s+/g, " ").slice(0, 150) ?? ""}`];
}"""


def unlike(exhibits):
    """The fewest pages, near enough, that between them hold every template and every kind of element in its place."""
    left = [(one, _features(one)) for one in exhibits if one.is_page]
    seen, chosen = set(), []
    while left := [(one, features - seen) for one, features in left if features - seen]:
        best, features = max(left, key=lambda pair: len(pair[1]))
        chosen.append(best)
        seen |= features
    return sorted(chosen, key=lambda one: one.name)


def _features(exhibit):
    is_admin = "admin/base.html" in exhibit.templates  # whose classes name each model and field

    def kind(element):
        classes = None if is_admin else " ".join(sorted(element.classes))
        return element.tag, classes, element.get("type"), element.get("role"), element.get("aria-invalid")

    elements = html.fromstring(exhibit.html).xpath("//body//*")
    places = {(is_admin, kind(one.getparent()), kind(one)) for one in elements}
    outline = {(exhibit.templates[0], one.tag) for one in elements if one.tag in OUTLINE}
    return places | outline | set(exhibit.templates) | exhibit.partials


class Easel:
    """One browser window, in which exhibits are shown in turn. What a page asks for in the background never comes."""

    def __init__(self, page):
        self.page, self.exhibit, self.missing, self.shown = page, None, [], 0
        page.add_init_script(path=files("axe_playwright_python") / "axe.min.js")
        page.add_init_script("HTMLFormElement.prototype.submit = () => {}")  # a page that sends itself on stays
        page.route("**/*", self._answer)

    def show(self, exhibit):
        self.exhibit, self.missing, self.shown = exhibit, [], self.shown + 1
        self.set(DESKTOP, "light")
        if self.shown == 1:
            self.page.goto(SITE + exhibit.path)
        else:
            # Without a navigation axe stays compiled, which halves the time. A module runs once for each address.
            source = re.sub(r'(?<=\.js)(?=" type="module")', f"?{self.shown}", exhibit.html)
            self.page.evaluate(_WRITE, [exhibit.path, source])
        if any(address.endswith("&alone") for address in exhibit.fetched):
            self.page.set_viewport_size(DESKTOP | {"height": 4000})  # a file opens when it nears the screen
            self.page.wait_for_selector("[data-pending]", state="detached")

    def set(self, screen, scheme):
        self.page.set_viewport_size(screen)
        self.page.emulate_media(color_scheme=scheme, reduced_motion="reduce")

    def faults(self):
        """In the dark at 320 px, and in the light at desktop width. This leaves long lists cut short."""
        self.set(NARROWEST, "dark")
        on_a_phone = self.page.evaluate(_OVERFLOW)
        self.page.evaluate(_SHORTEN)
        on_a_phone += self.page.evaluate(_AXE, CHANGEABLE)
        self.set(DESKTOP, "light")
        found = self.missing + self.page.evaluate(_AXE, TAGS)
        return found + [f"{fault} [dark, 320 px]" for fault in on_a_phone if fault not in found]

    def _answer(self, route):
        request, exhibit = route.request, self.exhibit
        address = request.url.removeprefix(SITE)
        if request.is_navigation_request():
            headers = {"Content-Type": "text/html; charset=utf-8", "Content-Security-Policy": exhibit.policy}
            route.fulfill(body=exhibit.html, headers=headers)
        elif address.startswith(settings.STATIC_URL):
            route.fulfill(path=_static_file(urlsplit(address).path))
        elif address in exhibit.fetched:
            content_type, body = exhibit.fetched[address]
            route.fulfill(content_type=content_type, body=body)
        elif request.resource_type not in ("fetch", "xhr"):
            self.missing.append(f"not found: {address}")
            route.abort()


@cache
def _static_file(address):
    return finders.find(address.removeprefix(settings.STATIC_URL))
