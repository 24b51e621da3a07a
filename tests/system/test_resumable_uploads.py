"""An upload in Chromium survives an outage, a reload, an expired sign-in and the deadline."""

import hashlib
import random

import pytest
from playwright.sync_api import expect

from tests.system.pages import fill, fits_the_screen, follow, press, sees, sign_in

CONTENT = random.Random(1).randbytes(600_000)  # more than the first chunk
REMOVE_WEB_CRYPTO = "delete Crypto.prototype.subtle"  # as on a plain-HTTP site
HASH_ZEROS = """async sizes => {
    const { computeSha256 } = await import(new URL("sha256.js", document.querySelector("[src$='upload.js']").src));
    return Promise.all(sizes.map((size) => computeSha256(new ArrayBuffer(size))));
}"""


class ChunkFilter:
    """While `is_blocking`, drops the connection of every chunk but a file's first."""

    def __init__(self, page):
        self.is_blocking, self.first_chunk_count = False, 0
        # Playwright cannot read a request body that holds a Blob, so the page copies the offset into the URL.
        page.add_init_script("""
            const { send } = XMLHttpRequest.prototype;
            XMLHttpRequest.prototype.send = function (body) {
                if (body.has("offset")) this.open("POST", `/uploads/?offset=${body.get("offset")}`);
                send.call(this, body);
            };
        """)
        page.route("**/uploads/?offset=*", self.handle_chunk)

    def handle_chunk(self, route):
        is_first = route.request.url.endswith("=0")
        self.first_chunk_count += is_first
        if self.is_blocking and not is_first:
            route.abort()
        else:
            route.continue_()


def choose_file(page, name, content):
    page.get_by_label("Attach files").set_input_files({"name": name, "mimeType": "", "buffer": content})


@pytest.mark.slow
def test_upload_survives_outage_reload_sign_out_and_deadline(server, new_page):
    demo = server.demo(4)
    student, path = demo["students"][0], f"assignments/{demo['assignments']['submitting']}"
    url = f"{server.start().url}/{path}/submit/"
    home = new_page(phone=True)
    page = home.context.new_page()  # failed requests are expected in this tab, so only script errors fail the test
    page.on("pageerror", lambda error: home.evaluate("message => console.error(message)", error.message))
    page.on("dialog", lambda dialog: dialog.accept())
    chunks = ChunkFilter(page)
    sign_in(page, url, student)

    def read_submitted_file():
        [file] = server.call(student, f"{path}/submission/")["files"]
        return server.fetch(file["url"].removeprefix(server.url), Authorization=f"Bearer {student['token']}")

    choose_file(page, "empty.txt", b"")
    expect(page.get_by_role("alert").filter(has_text="“empty.txt” is empty")).to_be_in_viewport()
    press(page, "Remove")
    page.context.set_offline(True)
    choose_file(page, "essay.bin", b"First")
    sees(page, "The upload resumes by itself")
    page.context.set_offline(False)
    sees(page, "Saved in your draft")
    page.reload()
    press(page, "Hand in")
    sees(page, "Your work is in")

    page.goto(url)
    choose_file(page, "essay.bin", b"Chosen by mistake")
    sees(page, "Saved in your draft. It replaces the earlier file")
    press(page, "Remove")
    fill(page, "Your text", "A note")
    press(page, "Hand in")
    sees(page, "Your work is in")
    assert read_submitted_file() == b"First"

    page.add_init_script(REMOVE_WEB_CRYPTO)
    page.goto(url)
    sizes = [0, 1, 55, 56, 63, 64, 65, 1024**2 + 1]
    assert page.evaluate(HASH_ZEROS, sizes) == [hashlib.sha256(bytes(size)).hexdigest() for size in sizes]
    chunks.is_blocking, chunks.first_chunk_count = True, 0
    choose_file(page, "essay.bin", CONTENT)
    sees(page, "The upload resumes by itself")
    press(page, "Hand in")
    press(page, "Stop sending")
    expect(page.get_by_role("alert").filter(has_text="You stopped sending it")).to_be_in_viewport()
    assert read_submitted_file() == b"First"

    press(page, "Hand in")
    sees(page, "your files are still uploading")
    assert fits_the_screen(page)
    server.call(demo["instructor"], f"{path}/end-phase/", {"phase": "submitting"})
    page.goto(f"{server.url}/{path}/")
    follow(page, "Resume or stop the upload")
    sees(page, "Choose this file again to resume")
    page.context.clear_cookies()
    chunks.is_blocking = False
    choose_file(page, "essay.bin", CONTENT)
    sees(page, "Your work is in. Sign in to see it.")
    assert read_submitted_file() == CONTENT
    assert chunks.first_chunk_count == 1
    assert not server.call(student, f"{path}/submission/")["is_late"]


@pytest.mark.slow
def test_discard_deletes_only_the_files_that_the_tab_lists(server, new_page):
    demo = server.demo(4)
    assignment_url = f"{server.start().url}/assignments/{demo['assignments']['submitting']}/"
    older_tab = new_page(phone=True)
    sign_in(older_tab, f"{assignment_url}submit/", demo["students"][0])
    with older_tab.expect_response(lambda response: response.request.method == "POST"):
        fill(older_tab, "Your text", "A note")
    choose_file(older_tab, "older.txt", b"Older")
    sees(older_tab, "Saved in your draft")
    older_tab.reload()
    newer_tab = older_tab.context.new_page()
    newer_tab.goto(older_tab.url)
    choose_file(newer_tab, "newer.txt", b"Newer")
    expect(newer_tab.locator("[data-upload-list]").get_by_text("Saved in your draft.")).to_have_count(2)

    older_tab.evaluate("window.confirm = () => true")
    press(older_tab, "Discard")
    sees(older_tab, "The draft has been discarded")

    older_tab.goto(assignment_url)
    expect(older_tab.get_by_text("newer.txt")).to_have_count(1)
    expect(older_tab.get_by_text("older.txt")).to_have_count(0)
