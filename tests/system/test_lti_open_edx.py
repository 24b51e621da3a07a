"""LTI against a platform that we did not write, in a browser that blocks third-party cookies."""

import html
import re
from pathlib import Path

import jwt
import pytest
from playwright.sync_api import expect

from tests.open_edx.service import OpenEdx
from tests.services import wait_for

PASSWORD = "an invented password"
# Ada and Ben were imported and have their grades. Noor is in the LMS alone.
PUBLISHED_COURSE = """
    import sys, time_machine
    sys.path.insert(0, {root!r})
    from fairmark.lti.models import Platform
    from tests.app.cohort import Cohort

    with time_machine.travel("2026-03-01", tick=False) as clock:
        cohort = Cohort(clock, 2, review_percent=0).start_reviewing()
        for student, name, grade in zip(cohort.students, ("Ada Okoro", "Ben Roth"), (8, 6.5)):
            cohort.staff_grade(student, grade)
            student.name, student.email = name, name[:3].lower() + "@uni.example"
            student.save()
        cohort.close().run()
        cohort.publish()
    cohort.instructor.user.set_password({password!r})
    cohort.instructor.user.save()
    Platform.objects.create(**{platform!r})
    print(cohort.instructor.user.login)
"""


@pytest.fixture
def edx(server):
    with OpenEdx(server.start().url) as edx:
        course = PUBLISHED_COURSE.format(
            root=str(Path(__file__).parents[2]), password=PASSWORD, platform=edx.registration()
        )
        edx.teacher = server.shell(course)
        yield edx


def without_third_party_cookies(page, edx):
    session = page.context.new_cdp_session(page)
    session.send("Network.enable")
    switches = (
        "enableThirdPartyCookieRestriction",
        "disableThirdPartyCookieMetadata",
        "disableThirdPartyCookieHeuristics",
    )
    session.send("Network.setCookieControls", dict.fromkeys(switches, True))
    canary = f"http://127.0.0.1:{edx.port}/cookie/"
    assert page.goto(canary).text() == "kept"
    page.goto(f"{edx.url}/unit/ada/?show={canary}")
    expect(page.frame_locator("iframe").locator("body")).to_have_text("blocked")
    return page


def launch(page, edx, subject):
    """By keyboard, since Chromium can lose a click on a frame of another site that has only just been drawn."""
    page.goto(f"{edx.url}/unit/{subject}/")
    with page.context.expect_page() as opened:
        page.frame_locator("iframe").get_by_role("link", name="Open in a new tab").press("Enter")
    return opened.value


def test_launches_deep_links_class_list_and_scores(server, edx, new_page):
    lms = without_third_party_cookies(new_page(), edx)
    tab = launch(lms, edx, "teacher")
    tab.get_by_role("button", name="Sign in to my Fairmark account").click()
    tab.locator("[name=username]").fill(edx.teacher)
    tab.locator("[name=password]").fill(PASSWORD)
    tab.get_by_role("button", name="Sign in").click()
    tab.get_by_role("button", name="Connect").click()
    tab.get_by_label("Course", exact=True).select_option(label="Proofs")
    tab.get_by_role("button", name="Link this course").click()
    expect(tab.get_by_role("heading", name="Proofs")).to_be_visible()

    lms.goto(f"{edx.url}/unit/teacher/?choose")
    lms.frame_locator("iframe").get_by_role("button", name="Add Induction").press("Enter")
    expect(lms.frame_locator("iframe").locator("body")).to_contain_text("successfully saved")
    expect(launch(lms, edx, "teacher").get_by_role("heading", name="Induction")).to_be_visible()

    student = launch(without_third_party_cookies(new_page(phone=True), edx), edx, "noor")
    expect(student.get_by_role("heading", name="Induction")).to_be_visible()
    expect(student.get_by_role("link", name="Noor Haddad")).to_be_visible()
    expect(student.get_by_role("link", name="Publish")).to_have_count(0)

    assert_bad_tokens_are_refused(new_page().request, server, edx)

    wait_for(lambda: len(edx.read("gradebook")) == 2)
    assert edx.read("gradebook") == {"ada": 0.8, "ben": 0.65}
    tab.get_by_role("link", name="LMS").click()
    expect(tab.locator("main")).to_contain_text("3 listed")


def assert_bad_tokens_are_refused(http, server, edx):
    def post(token):
        return http.post(f"{server.url}/lti/launch/", form=form | {"id_token": token}, max_redirects=0)

    def signed_by_edx(**changes):
        return http.post(f"{edx.url}/sign/", data=claims | changes).text()

    page = http.get(http.get(f"{edx.url}/start/noor/").text()).text()
    form = {name: html.unescape(value) for name, value in re.findall(r'name="(\w+)" value="([^"]*)"', page)}
    claims = jwt.decode(form["id_token"], options={"verify_signature": False})
    forged = f"{signed_by_edx(sub='teacher').rpartition('.')[0]}.{form['id_token'].rpartition('.')[2]}"
    assert "signature is wrong" in post(forged).text()
    assert "has expired" in post(signed_by_edx(exp=claims["iat"] - 120)).text()
    assert "meant for another tool" in post(signed_by_edx(aud="another", azp="another")).text()
    assert post(form["id_token"]).status == 303
    assert "used already" in post(form["id_token"]).text()
