import json
from pathlib import Path

import pytest

from tests.system.pages import sign_in

RAN = "localStorage.ran"
LIVE = ".viewer :is(script:not([src^='/static/']), iframe, object, embed, [onload], [onerror], [href^='javascript:' i])"
TRY_AS_SCRIPT = """(src) => new Promise((done) => {
    const script = Object.assign(document.createElement("script"), { src, onload: done, onerror: done });
    document.head.append(script);
})"""


@pytest.fixture
def facts(server):
    server.start().environment["PYTHONPATH"] = str(Path(__file__).parents[2])
    return json.loads(server.succeed("manage", "shell", "-v0", "-c", "import tests.system.hostile_review").stdout)


def test_no_upload_runs_as_part_of_the_site(server, facts, new_page):
    for who, work, listing in (
        ("reviewer", f"{facts['review']}/work/", f"{facts['review']}/"),
        ("staff", facts["version"], facts["submission"]),
    ):
        # Without the policy, which would hide a fault of the viewer's own.
        page = sign_in(new_page(bypass_csp=True), server.url, facts[who])
        for number in range(facts["files"] + 1):
            member = "&member=1" * (number == facts["files"])
            page.goto(f"{server.url}{work}?file={number}{member}")
            assert page.locator(".viewer").count()
            assert (page.locator(LIVE).count(), page.evaluate(RAN)) == (0, None)

        page.goto(server.url + listing)
        links = set(page.locator("a[href*='/files/']").evaluate_all("(all) => all.map((link) => link.href)"))
        assert len(links) >= facts["files"]
        for link in links:
            with page.expect_download():
                page.evaluate("(link) => { location = link }", link)
        quiet = page.context.new_page()  # the browser's complaints are expected from here on
        quiet.goto(server.url)
        for link in links:
            quiet.evaluate(TRY_AS_SCRIPT, link)
        assert quiet.evaluate(RAN) is None


def test_policy_stops_script_that_gets_into_a_page(server, new_page):
    page = new_page().context.new_page()
    server.start()
    for path in ("/sign-in/", "/admin/login/", "/no/such/page/"):
        page.goto(server.url + path)
        page.evaluate("""() => new Promise((done) => {
            document.addEventListener("securitypolicyviolation", () => done());
            document.body.append(Object.assign(document.createElement("script"), { text: "localStorage.ran = 1" }));
        })""")
        assert page.evaluate(RAN) is None
