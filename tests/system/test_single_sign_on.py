"""A site that is set up by its environment alone, in a browser that enforces the content security policy."""

import re

from playwright.sync_api import expect

from tests.provider import OidcProvider
from tests.services import free_port
from tests.system.server import Server

COURSE = """
    from fairmark.accounts.models import User
    from fairmark.courses.services.course import course_create
    from fairmark.accounts.services import password_link_path
    teacher = User.objects.create_superuser("ines@uni.example", None)
    course = course_create(instructor=teacher, title="Proofs", time_zone="UTC")
    course.enrolments.create(role="student", login="ada@uni.example", email="ada@uni.example", invite_code="unsent")
    print(password_link_path(teacher))
"""


def test_a_student_lands_in_the_course_and_the_administrator_connects(tmp_path, new_page):
    port = str(free_port())
    site = f"http://localhost:{port}"  # another site than the provider's, so the cookies are put to the test

    def visitor(**options):
        page = new_page(**options)
        # The provider's page asks another host for a style sheet, and its own for an icon.
        page.route(re.compile(r"^https:|favicon\.ico"), lambda route: route.fulfill(content_type="text/css", body=""))
        return page

    def sign_in_as(page, subject):
        page.get_by_placeholder("sub").fill(subject)
        page.get_by_role("button", name="Authorize", exact=True).click()

    with (
        OidcProvider() as provider,
        Server(tmp_path, FAIRMARK_PASSWORDS="off", **provider.register_client(site)) as server,
    ):
        provider.set_claims("ada", name="Ada Invented", email="ada@uni.example", email_verified=True)
        link = server.launch("serve", "--port", port).await_web().shell(COURSE)

        student = visitor(phone=True)
        student.goto(site)
        student.get_by_role("link", name="Sign in with Uni ID").click()
        sign_in_as(student, "ada")
        expect(student.get_by_role("link", name="Proofs")).to_be_visible()

        admin = visitor()
        admin.goto(site + link)
        admin.get_by_role("button", name="Sign in").click()
        expect(admin.get_by_role("link", name="Proofs")).to_be_visible()
        admin.goto(f"{site}/account/")
        admin.get_by_role("link", name="Connect").click()
        admin.get_by_role("button", name="Connect").click()
        sign_in_as(admin, "ines")
        expect(admin.get_by_text("You can now sign in with Uni ID.")).to_be_visible()
