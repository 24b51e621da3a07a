"""Each limit of docs/limits.md, tried past its edge through the site's own pages, under a cap on memory and time."""

import gzip
import struct
import zlib

import pytest
from django.db import connection
from django.test import Client
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from django.urls import reverse
from django.utils import timezone

from fairmark.accounts import limits
from fairmark.accounts.rate import BATCH, request_count
from fairmark.submissions.models import Version
from tests.app.cohort import api, browser, upload, words
from tests.app.scoring import editor, review_url, rows
from tests.capped import capped, linux_only
from tests.engine.made_files import zipped

MB = 1024**2
pytestmark = [linux_only, pytest.mark.django_db(transaction=True)]  # so that the child sees what the test has made


def in_child(work, **caps):
    connection.close()  # a connection must not be shared with a child
    return capped(work, **caps)


def answer(member, path, data):
    """What the page says to a form, which is encoded beforehand so that the cap is the site's alone."""
    client, body = browser(member), encode_multipart(BOUNDARY, data)

    def send():
        page = client.generic("POST", path, body, MULTIPART_CONTENT)
        return words(client.get(page.url) if page.status_code == 302 else page)

    return in_child(send)


def claiming(size, archive):
    return archive.replace(struct.pack("<I", 77_777), struct.pack("<I", size))


def png(width, height):
    def chunk(content):
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + zlib.compress(bytes(999))) + chunk(b"IEND")


def nested(depth):
    return zipped({"inner.zip": nested(depth - 1)} if depth > 1 else {"a": "x"})


def workbook(cell):
    sheet = f'<worksheet><sheetData><row><c r="{cell}"><v>1</v></c></row></sheetData></worksheet>'
    return zipped({"xl/workbook.xml": "<workbook/>", "xl/worksheets/sheet1.xml": sheet})


def repeating(rows, columns, text="x"):
    """An OpenDocument sheet with one cell, which it says to repeat."""
    cell = f'table:number-columns-repeated="{columns}" office:value-type="string"><text:p>{text}</text:p>'
    row = f'<table:table-row table:number-rows-repeated="{rows}"><table:table-cell {cell}</table:table-cell>'
    content = f'<table:table table:name="Class">{row}</table:table-row></table:table>'
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<manifest:manifest/>", "content.xml": content})


WORK = {
    "The limit is 100,000": lambda: {"text": "x" * 100_001},
    "The limit is 20:": lambda: {"uploads": [upload(f"{n}.txt") for n in range(21)]},
    "The limit is 50 MB": lambda: {"uploads": upload("a.bin", bytes(50 * MB + 1))},
    "unpacks to more than 250 MB": lambda: {
        "uploads": upload("a.zip", claiming(4000 * MB, zipped({"a": bytes(77_777)})))
    },
    "“a.gz” unpacks to more than 250 MB": lambda: {"uploads": upload("a.gz", gzip.compress(bytes(251 * MB), 1))},
    "more than 10,000 files": lambda: {
        "uploads": upload("a.zip", zipped(dict.fromkeys(map(str, range(10_001)), ""), 0))
    },
    "more than 3 deep": lambda: {"uploads": upload("a.zip", nested(4))},
    "The limit is 200 megapixels": lambda: {"uploads": upload("a.png", png(20_000, 10_001))},
    "60,000 × 60,000 pixels": lambda: {"uploads": upload("a.zip", zipped({"a.png": png(60_000, 60_000)}))},
}
LISTS = {
    "more than 30 MB": lambda: b"x" * (30 * 10**6 + 1),
    "holds more than 30 MB": lambda: claiming(4000 * MB, zipped({"xl/workbook.xml": bytes(77_777)})),
    "more than 20,000 people": lambda: b"Name,Email\n" + b"".join(b"A B,s%d@uni.example\n" % n for n in range(20_001)),
    "more than 40,000 rows": lambda: b"Name,Email\nA B,a@uni.example\n" + b"Nobody,\n" * 40_000,
    "more than 2,000 columns": lambda: b"Name,Email" + b",x" * 1_999 + b"\nA B,a@uni.example\n",
    "class.csv unfolds to more than 30 MB": lambda: repeating(90_000, 1_000),
    "unfolds to more than 30 MB": lambda: repeating(40, 1, "x" * 10**6),
    "far outside its table": lambda: workbook("XFD1048576"),
}
CRITERION = {"title": "Logic", "top": 5}
RUBRICS = {
    "20 criteria": rows(*({"title": f"Part {n}", "top": 1} for n in range(150))),
    "from 2 to 10 levels": rows(CRITERION | {"levels": "\n".join(f"{n} Level" for n in range(11))}),
    "at most 2000 characters": rows(CRITERION | {"description": "x" * 2_000_000}),
    "less than or equal to 1000": rows(CRITERION | {"top": "1e999999999"}),
}


@pytest.mark.slow
@pytest.mark.parametrize("refusal", WORK)
def test_work_past_a_limit(make_cohort, refusal):
    cohort = make_cohort(1)
    assert refusal in answer(cohort.students[0], cohort.url("submit"), WORK[refusal]())
    assert not Version.objects.exists()


@pytest.mark.slow
@pytest.mark.parametrize("refusal", LISTS)
def test_class_list_past_a_limit(make_cohort, refusal):
    cohort = make_cohort(0)
    path = reverse("roster-upload", args=[cohort.course.pk])
    assert refusal in answer(cohort.instructor, path, {"file": upload("class.csv", LISTS[refusal]())})


@pytest.mark.slow
@pytest.mark.parametrize("refusal", RUBRICS)
def test_rubric_past_a_limit(make_cohort, refusal):
    cohort = make_cohort(0)
    assert refusal in answer(cohort.instructor, cohort.url("rubric"), editor(cohort) | RUBRICS[refusal])


@pytest.mark.slow
@pytest.mark.parametrize("length", [20_001, 2_000_000])
def test_comment_past_its_limit(make_cohort, length):
    cohort = make_cohort(2).start_reviewing()
    review, sent = cohort.claim(cohort.students[0]), {"grade": 5, "comment": ("*[" * length)[:length]}
    script, path = api(review.reviewer), reverse("api-review-submit", args=[review.pk])
    page = answer(review.reviewer, review_url(review), sent)
    assert ("20000" in page.replace(",", ""), sent["comment"] in page) == (True, True)
    assert "20000" in in_child(lambda: script.post(path, sent).json()["detail"]).replace(",", "")


def test_request_past_its_size_is_not_read():
    def refusals():
        huge = Client().post("/sign-in/", CONTENT_LENGTH=str(10**12))
        return huge.status_code, Client().post("/sign-in/", {"username": "x" * 3 * MB}).status_code

    assert in_child(refusals) == (413, 400)


def test_requests_past_the_rate(make_cohort):
    user = make_cohort(0).instructor.user
    client = browser(user)

    def flood():
        for _ in range(limits.USER_REQUESTS.most - 1):  # all but the last few, without drawing their pages
            request_count(limits.USER_REQUESTS, str(user.pk), now=timezone.now())
        pages = [client.get("/healthz") for _ in range(BATCH + 1)]
        return pages[0].status_code, pages[-1].status_code, "Too many requests" in words(pages[-1])

    assert in_child(flood) == (200, 429, True)
