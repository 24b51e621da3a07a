import re
import socket

from playwright.sync_api import expect

from tests.mailbox import Mailbox
from tests.system.server import Server, wait_for

ADA = "ada@uni.example"


def test_forgotten_password_is_reset_by_a_mail_from_the_worker(tmp_path, new_page):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]  # links in mail need the site's address before it starts
    with (
        Mailbox() as mailbox,
        Server(
            tmp_path, FAIRMARK_URL=f"http://127.0.0.1:{port}", FAIRMARK_MAIL_URL=f"smtp://127.0.0.1:{mailbox.port}"
        ) as server,
    ):
        server.start("--port", str(port))
        assert server.run("manage", "createsuperuser", "--noinput", "--login", ADA).returncode == 0
        page = new_page(phone=True)
        page.goto(server.url)
        page.get_by_role("link", name="Forgotten your password?").click()
        page.get_by_label("Email address").fill(ADA)
        page.get_by_role("button", name="Send the link").click()

        (mail,) = wait_for(lambda: mailbox.received)
        assert (mail.to, mail["From"]) == (ADA, "Fairmark <fairmark@127.0.0.1>")
        page.goto(re.search(rf"{server.url}\S+", mail.text)[0])
        for box in page.locator("[type=password]").all():
            box.fill("a-new-password")
        page.get_by_role("button", name="Set password").click()
        expect(page.get_by_role("button", name="Sign out")).to_be_visible()
