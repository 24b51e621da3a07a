"""What a student does in the rush: every request that their browser would make, with no time to think."""

import io
import time
from contextlib import suppress
from random import Random

import pikepdf

from benchmarks.rush_browser import Browser, Busy, Failed, form_with

FEEDBACK = "The invariant is stated well, but the empty list is not covered. Say what is returned then."
RETRY_SECONDS = (1, 2, 4, 8, 16)  # as in viewer.js


class Student:
    def __init__(self, url, record, person, assignment, *, sends_pdf):
        self.browser, self.person, self.rng = Browser(url, record), person, Random(person.login)
        self.home = f"/assignments/{assignment.pk}/"
        self.reviews_due, self.sends_pdf, self.retries = assignment.reviews_due, sends_pdf, 0

    def hand_in(self):
        browser, path = self.browser, f"{self.home}submit/"
        browser.get("home page", browser.sign_in(self.person))
        browser.get("assignment page", self.home)
        fields = form_with(browser.page("hand-in page", path), "text")
        lines = [" ".join(self.rng.choices(FEEDBACK.split(), k=15)) for _ in range(45)]
        fields["uploads"] = (
            ("essay.pdf", as_pdf(lines, self.person.name)) if self.sends_pdf else ("essay.txt", "\n".join(lines))
        )
        browser.get("assignment page", browser.post("upload", path, fields))

    def review(self):
        page = self.browser.page("assignment page", self.home)
        for _ in range(self.reviews_due):
            page = self._review_one({"csrfmiddlewaretoken": page.xpath("//*[@name='csrfmiddlewaretoken']/@value")[0]})

    def _review_one(self, start):
        browser = self.browser
        path = browser.post("start a review", f"{self.home}next-review/", start)
        page = browser.page("review page", path)
        self._read(page)
        fields = form_with(page, "comment") | {"comment": FEEDBACK, "draft_count": "1"}
        browser.post("autosave", "/drafts/", fields, expected=200)
        grades = {name[6:]: fields[name] or self.rng.randint(3, 10) for name in fields if name.startswith("grade_")}
        for number, grade in grades.items():
            place = 1 + sum(float(other) > float(grade) for other in grades.values())
            fields |= {f"grade_{number}": grade, f"place_{number}": place}
        return browser.page("assignment page", browser.post("hand in a review", path, fields))

    def _read(self, page):
        """A file is drawn when it is first asked for. While the server is busy with others, the page asks again."""
        for address in page.xpath("//@data-pending"):
            page = self._patiently(self._open, address)
        if not page.xpath("//*[@class='sheet']//*[@data-first]"):
            raise Failed("the work is not shown")
        for address in page.xpath("//*[@class='sheet']//img/@src"):
            self._patiently(self.browser.get, "a page of a PDF", address)

    def _open(self, address):
        sheet = self.browser.page("open the work", f"{address}&alone")
        if sheet.xpath("//@data-pending"):
            raise Busy("the work did not open")
        return sheet

    def _patiently(self, fetch, *arguments):
        for seconds in RETRY_SECONDS:
            with suppress(Busy):
                return fetch(*arguments)
            self.browser.pause()
            time.sleep(seconds)
            self.retries += 1
        return fetch(*arguments)


def as_pdf(lines, author):
    """One page, with its author's name where a word processor leaves it."""
    pdf, saved = pikepdf.new(), io.BytesIO()
    page = pdf.add_blank_page()
    font = pikepdf.Dictionary(Type=pikepdf.Name.Font, Subtype=pikepdf.Name.Type1, BaseFont=pikepdf.Name.Helvetica)
    page.Resources = pikepdf.Dictionary(Font=pikepdf.Dictionary(F=font))
    shown = "".join(f"({line}) '" for line in lines)
    page.Contents = pdf.make_stream(f"BT /F 11 Tf 14 TL 72 730 Td {shown} ET".encode())
    pdf.docinfo["/Author"] = author
    pdf.save(saved)
    return saved.getvalue()
