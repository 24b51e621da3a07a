"""What a student does in an assignment. Whatever is acknowledged goes into the ledger."""

import io
import socket
from contextlib import suppress

from PIL import Image
from urllib3 import encode_multipart_formdata

from tests.faults.ledger import Verdict, Work
from tests.faults.raw_http import open_request
from tests.faults.visitor import Visitor, words

WORDS = ["lemma", "hence", "<b>base</b>", '"step"', "naïve", "∀n", "&amp;", "bound", "case", "holds"]
REVIEWS = 3


class Student(Visitor):
    def __init__(self, site, ledger, person, rng, assignment):
        super().__init__(site, ledger, person, rng)
        self.assignment, self.page = assignment, f"/assignments/{assignment}/"

    def write(self, *, attaches):
        self.hand_in(self.begin_work(), attaches=attaches)
        if self.rng.random() < 0.3:
            self.hand_in(self.begin_work(), attaches=attaches and self.rng.random() < 0.5)

    def begin_work(self):
        form = self.form(f"{self.page}submit/", having="text") | {"text": [self._prose()]}
        self._save_draft(form, text=[form["text"][0][:40]])
        return form

    def hand_in(self, form, *, attaches):
        key = self.assignment, self.person["login"]
        kept = self.ledger.work[key][-1].files if key in self.ledger.work else {}
        files = dict([self._file(len(kept))]) if attaches else {}
        answer = self.post(f"{self.page}submit/", form, files=files)
        self._acknowledged(answer, self.ledger.work, key, Work(form["text"][0], kept | files))
        self._send_truncated_submissions()

    def _send_truncated_submissions(self):
        """The ledger does not record them, so the audit reports any version that one creates."""
        body, content_type = encode_multipart_formdata({"text": "Truncated", "uploads": ("cut.txt", b"a" * 5000)})
        prefix = body[: -self.rng.randrange(5, 5100)]
        headers = {"Authorization": f"Bearer {self.person['token']}", "Content-Type": content_type}
        framings = [
            ({"Content-Length": len(body)}, prefix),
            ({"Content-Length": len(prefix)}, prefix),
            ({"Transfer-Encoding": "chunked"}, b"%X\r\n%b\r\n" % (len(prefix), prefix)),
        ]
        for base_url in [url for host in self.site.hosts if (url := host.url)][:1]:
            for framing, data in framings:
                url = f"{base_url}/api/v1{self.page}submission/"
                with suppress(OSError), open_request(url, headers | framing, data) as connection:
                    if framing.get("Content-Length") != len(prefix):
                        connection.shutdown(socket.SHUT_WR)
                    connection.recv(1)  # the response, or the end of the connection
                    self.ledger.count("truncated requests")

    def review(self):
        *grades, second_thought = self.rng.sample(range(11), REVIEWS + 1)  # all different, so that no ranking has ties
        for grade in grades:
            by_page = self.rng.random() < 0.5
            review = self._claim_by_page() if by_page else self._claim_by_api()
            self._grade(review, grade, by_page)
        if self.rng.random() < 0.3:
            self._grade(review, second_thought, by_page)

    def read_grade(self):
        shown = words(self.get(self.page))
        assert "Your grade" in shown, f"A student cannot see their published grade: {shown[:300]}"

    def _save_draft(self, form, **answers):
        """As the page's script does while they type."""
        fields = {name: value for name, value in form.items() if name.startswith("draft_")}
        saved = self.post("/drafts/", fields | answers | {"draft_count": ["1"]}, expect=(200,)).json()
        form |= {"draft_base": [str(saved["revision"])], "draft_count": ["2"]}

    def _claim_by_page(self):
        return self.press(f"{self.page}next-review/").headers["Location"].split("/")[2]

    def _claim_by_api(self):
        review = self.call(f"assignments/{self.assignment}/next-review/", {}).json()
        for position, file in enumerate(review["submission"]["files"], 1):
            assert file["state"] != "withheld", "A good file was withheld from its reviewer"
            if file["state"] == "ready":
                content = self.call(f"reviews/{review['id']}/files/{position}/").content
                assert len(content) == file["size"], "A reviewer got part of a file"
        return review["id"]

    def _grade(self, review, grade, by_page):
        verdict = Verdict(self.assignment, self.person["login"], grade, self._prose())
        if not by_page:
            self.call(f"reviews/{review}/submit/", {"grade": grade, "comment": verdict.comment})
            return self.ledger.note(self.ledger.reviews, review, verdict)
        form = self.form(f"/reviews/{review}/", having="comment") | {"comment": [verdict.comment]}
        grades = {name[6:]: float(value) for name, (value,) in form.items() if name.startswith("shown_")}
        grades[str(len(grades) + 1)] = grade  # it is always their latest
        form[f"grade_{len(grades)}"] = [str(grade)]
        for place, number in enumerate(sorted(grades, key=grades.get, reverse=True), 1):
            form[f"place_{number}"] = [str(place)]
        self._save_draft(form, comment=[verdict.comment[:40]])
        return self._acknowledged(self.post(f"/reviews/{review}/", form), self.ledger.reviews, review, verdict)

    def _acknowledged(self, answer, book, key, entry):
        assert answer.headers["Location"] == self.page, f"Sent to {answer.headers['Location']} after handing in"
        self.ledger.note(book, key, entry)
        self.get(self.page)

    def _prose(self):
        return "\n".join(" ".join(self.rng.choices(WORDS, k=20)) for _ in range(2))

    def _file(self, number):
        """Text, which reviewers get as it is, or a photo, of which they get a copy without its details."""
        if self.rng.random() < 0.5:
            return f"data-{number}.txt", self.rng.randbytes(self.rng.randrange(100, 50_000)).hex(" ").encode()
        photo, details = io.BytesIO(), Image.Exif()
        details[315] = self.person["login"]  # the artist
        Image.frombytes("RGB", (200, 200), self.rng.randbytes(120_000)).save(photo, "JPEG", exif=details)
        return f"photo-{number}.jpg", photo.getvalue()
