"""Populate a new site through its pages and API. Every person is invented, and every credential is test-only."""

import re
import uuid
from datetime import UTC, datetime, timedelta

import pyotp
from lxml import html

from tests.release import uploads
from tests.release.client import SITE_URL, Client, find_form
from tests.release.mock_platform import CLIENT_ID, LTI_ISSUER, ROLE_PREFIX
from tests.release.replies import find_links
from tests.services import wait_for

PASSWORD = "test-only-pässword"
STUDENTS = {
    "amara": "Amara Okonkwo",
    "bjorn": "Bjorn Lindqvist",
    "chen": "陈小明",
    "dimitra": "Δήμητρα Παππά",
    "emile": "Émile Façon",
    "farida": "فريدة الحسيني",
    "goran": "Goran Dvořák",
    "hana": "Hana Müller",  # uses single sign-on
}
NAMES = STUDENTS | {
    "instructor": "Inès Maîtresse",
    "assistant": "Tariq Yılmaz",
    "invited": "Iñigo Núñez",
    "erased": "Erin Ødegård",
    "applicant": "Åsa Söderberg",
    "launcher": "Łukasz Żak",  # has an account from an LTI launch
}
REPEATED_COMMENT = "The base case holds, but the inductive step assumes the statement that it sets out to prove."
# Only sweeps queue some kinds of job. The scenario calls them directly, so that it controls when they run.
SWEEP_STATEMENT = "from fairmark.{app}.tasks import sweep; sweep()"


def get_email(user):
    return f"{user}@invented.example"


def build_lms_member(user):
    return {"user_id": user, "name": NAMES[user], "email": get_email(user), "roles": [f"{ROLE_PREFIX}Learner"]}


class Scenario:
    """`inputs` collects the credentials, links and ids that the tests need."""

    def __init__(self, deployment):
        self.deployment, self.platform = deployment, deployment.platform
        self.browsers = {user: Client(deployment) for user in NAMES}
        self.clients, self.assignments, self.commented_files = {}, {}, []
        self.inputs = {"platform_url": self.platform.url, "password": PASSWORD, "tokens": {}, "links": {}}

    def populate_site(self):
        self.create_instructor(self.deployment.start_web().printed)
        self.deployment.start_roles("worker", "grader")
        self.create_course()
        self.enrol_users()
        self.link_lms_course()
        self.collect_essay_submissions()
        self.review_essay()
        self.publish_essay()
        self.export_essay_grades()
        self.create_team_project()
        self.create_open_assignments()
        self.deployment.wait_for_jobs()
        self.deployment.stop_servers()

        self.deployment.clock_offset += 2 * 3600  # the platform's access tokens expire
        self.deployment.start_web()
        self.enable_two_factor()
        self.queue_jobs()
        self.record_pending_requests()
        self.deployment.stop_servers()

    def call_as_instructor(self, method, path, body=None, **options):
        return self.clients["instructor"].call_api(method, path, body, **options)

    def run_sweeps(self, *apps):
        script = "\n".join(SWEEP_STATEMENT.format(app=app) for app in apps)
        self.deployment.run_command("manage", "shell", "--no-imports", "-c", script)

    def wait_for_links(self, user):
        """Return the links in the first mail to `user`."""
        mailbox = self.deployment.mailbox
        return find_links(wait_for(lambda: [mail for mail in mailbox.received if mail.to == get_email(user)])[0])

    def create_token(self, user, key=None, **scope):
        browser = self.browsers[user]
        page = browser.submit_form(browser.get("/account/"), **{"access": "write", "name": "Skript für Tests"} | scope)
        token = self.inputs["tokens"][key or user] = re.search(r"fm_[\w-]+", page.text)[0]
        self.clients[key or user] = Client(self.deployment, token=token)

    def create_instructor(self, server_output):
        browser = self.browsers["instructor"]
        page = browser.get(re.search(r"/setup/\w+/", server_output)[0])
        browser.submit_form(page, password=PASSWORD, name=NAMES["instructor"], login=get_email("instructor"))
        self.create_token("instructor", days="")

    def create_course(self):
        request = {
            "body": {"title": "Logique ∀∃ (invented course)", "time_zone": "Europe/Paris"},
            "headers": {"Idempotency-Key": "first-course"},
        }
        course_id = self.call_as_instructor("POST", "courses/", **request)["id"]
        self.course = f"courses/{course_id}"
        self.inputs |= {"course_id": course_id, "idempotent_request": request}
        self.create_token("instructor", "read_only", access="read")
        self.create_token("instructor", "course_scoped", course=course_id)

    def enrol_users(self):
        rows = [
            f"{NAMES[user]},{get_email(user)},{user},00{100 + index},Groupe {'αβ'[index % 2]}"
            for index, user in enumerate([*STUDENTS, "invited", "erased"])
        ]
        roster = {"text": "\n".join(["Name,Email,Username,Student ID,Section", *rows])}
        upload = f"{self.course}/rosters/{self.call_as_instructor('POST', f'{self.course}/rosters/', roster)['id']}"
        preview = self.call_as_instructor("POST", f"{upload}/preview/", {})
        self.call_as_instructor("POST", f"{upload}/confirm/", {"key": preview["key"]})
        self.call_as_instructor("POST", f"{self.course}/people/", {"people": get_email("assistant"), "role": "ta"})
        self.call_as_instructor("POST", f"{self.course}/invitations/", {})

        for user in ["assistant", *STUDENTS]:
            browser = self.browsers[user]
            if user == "hana":
                claims = {"name": NAMES[user], "email": get_email(user), "email_verified": True}
                self.platform.sign_in_with_oidc(browser, user, **claims)
            else:
                browser.submit_form(browser.get(self.wait_for_links(user)[0]), password=PASSWORD, name=NAMES[user])
            self.create_token(user)
        people = self.clients["instructor"].list_results(f"{self.course}/people/")
        self.enrolment_ids = {person["email"].partition("@")[0]: person["id"] for person in people}
        excluded_pair = {"one": self.enrolment_ids["emile"], "other": self.enrolment_ids["goran"]}
        self.call_as_instructor("POST", f"{self.course}/bars/", excluded_pair)

        self.call_as_instructor("PUT", f"{self.course}/join-link/")
        join_path = re.search(r"/join/[\w-]+/", str(self.call_as_instructor("GET", f"{self.course}/")))[0]
        browser = self.browsers["applicant"]
        for user in ("applicant", "visitor"):
            browser.submit_form(browser.get(join_path), address=get_email(user))
        page = browser.get(self.wait_for_links("applicant")[0])
        browser.submit_form(page, password=PASSWORD, name=NAMES["applicant"])

        links = self.inputs["links"]
        links["join"] = self.wait_for_links("visitor")[0]
        links["invitation"], links["opt_out"] = self.wait_for_links("invited")
        links["calendar"] = self.clients["amara"].call_api("PUT", "me/calendar/")["calendar_link"]
        Client(self.deployment).post(self.wait_for_links("goran")[1]).raise_for_status()  # opts out
        self.deployment.wait_for_jobs()
        self.deployment.mailbox.take()
        self.request_password_reset("farida")
        links["password_reset"] = self.wait_for_links("farida")[0]

    def request_password_reset(self, user):
        browser = Client(self.deployment)
        browser.submit_form(browser.get("/reset/"), address=get_email(user))

    def link_lms_course(self):
        browser, url = self.browsers["instructor"], self.platform.url
        page = browser.submit_form(browser.get("/admin/lti/registrationlink/add/"), hosts=url, name="Second LMS")
        self.inputs["links"]["lti_registration"] = re.search(rf"{SITE_URL}/lti/register/[\w-]+/", page.text)[0]
        endpoints = {"login_url": f"{url}/lti/login", "token_url": f"{url}/lti/token", "keys_url": f"{url}/keys"}
        page = browser.get("/admin/lti/platform/add/")
        browser.submit_form(page, hosts=url, name="Mock LMS", issuer=LTI_ISSUER, client_id=CLIENT_ID, **endpoints)

        launch_url = self.platform.launch_tool(browser, "instructor", role="Instructor").url
        page = browser.post(f"{launch_url}connect/")
        browser.submit_form(page, username=get_email("instructor"), password=PASSWORD)
        page = browser.post(f"{launch_url}connect/", {"confirm": "1"})
        browser.submit_form(page, course=self.inputs["course_id"])

        self.platform.members = [build_lms_member(user) for user in [*STUDENTS, "erased", "launcher"]]
        browser.post(f"/{self.course}/lms/sync/")
        self.run_sweeps("lti")
        self.deployment.wait_for_jobs()
        self.platform.launch_tool(self.browsers["launcher"], "launcher", name=NAMES["launcher"])
        self.inputs["lti_login"] = self.browsers["launcher"].get_login()
        erase_path = f"{self.course}/students/{self.enrolment_ids['erased']}/erase/"
        self.call_as_instructor("POST", erase_path, {"login": get_email("erased")})

    def create_assignment(self, key, title, **settings):
        now = datetime.fromtimestamp(self.deployment.get_time(), UTC)
        body = {
            "title": title,
            "instructions": "Démontrez que $\\sum_{k=1}^n k = n(n+1)/2$.",
            "submissions_close_at": (now + timedelta(days=7)).isoformat(),
            "reviews_close_at": (now + timedelta(days=14)).isoformat(),
            "reviews_due": 2,
            "method": "mean",
            "review_grade_method": "crowdgrader",
        }
        assignment = self.call_as_instructor("POST", f"{self.course}/assignments/", body | settings)
        self.assignments[key] = f"assignments/{assignment['id']}"
        return self.assignments[key]

    def submit_work(self, user, assignment, files=None):
        text = "# Récurrence\n\nFor $n = 1$ both sides are 1.\n\nAdd $n + 1$ to both sides. 証明終わり ∎"
        parts = [("text", (None, text)), *(("uploads", file) for file in (files or {}).items())]
        self.clients[user].call_api("POST", f"{assignment}/submission/", files=parts)

    def end_phase(self, assignment, phase):
        self.call_as_instructor("POST", f"{assignment}/end-phase/", {"phase": phase})

    def compute_grades(self, assignment):
        self.call_as_instructor("POST", f"{assignment}/runs/", {})
        self.deployment.wait_for_jobs()

    def build_scores(self, seed):
        return [
            {"criterion": criterion_id, "points": 2 * ((seed + index * (seed // 3)) % 3), "comment": "Voilà."}
            for index, criterion_id in enumerate(self.criterion_ids)
        ]

    def collect_essay_submissions(self):
        settings = {"method": "calibrated", "review_grade_method": "fair", "reviews_due": 3, "check_percent": 50}
        essay = self.create_assignment("essay", "Récurrence", has_self_assessment=True, **settings)
        levels = [
            {"points": points, "name": name} for points, name in ((0, "Absent"), (2, "Partiel"), (4, "Très bien"))
        ]
        criteria = [{"title": "Clarté", "levels": levels}, {"title": "Rigueur", "top": 4}]
        rubric = self.call_as_instructor("PUT", f"{essay}/rubric/", {"criteria": criteria, "model_answer": "Voir §2."})
        self.criterion_ids = [criterion["id"] for criterion in rubric["criteria"]]
        sample = {"text": "Ça se voit.", "reasons": "No argument is given.", "scores": self.build_scores(0)}
        self.call_as_instructor("POST", f"{essay}/samples/", sample)
        self.sample_id = self.clients["instructor"].list_results(f"{essay}/samples/")[0]["id"]

        self.submit_work("amara", essay, {"first version.txt": b"An outline."})
        self.submit_work("amara", essay, uploads.build_viewable_files(NAMES["amara"]))
        self.submit_work("bjorn", essay, uploads.build_other_files(NAMES["bjorn"]))
        for user in list(STUDENTS)[2:]:
            self.submit_work(user, essay)
        self.deployment.wait_for_jobs()
        self.end_phase(essay, "submitting")

    def review_essay(self):
        essay = self.assignments["essay"]
        for index, user in enumerate(STUDENTS):
            client = self.clients[user]
            client.call_api("POST", f"{essay}/samples/{self.sample_id}/attempt/", {"scores": self.build_scores(index)})
            if user == "goran":
                review = client.call_api("POST", f"{essay}/next-review/")
                client.call_api("POST", f"reviews/{review['id']}/decline/", {"reason": "Ne s’ouvre pas."})
            seed = index
            while review := client.call_api("POST", f"{essay}/next-review/"):
                seed += 1
                has_viewable_files = len(review["submission"]["files"]) == len(uploads.build_viewable_files(""))
                if has_viewable_files and not self.commented_files:
                    self.add_line_comments(user, review)
                comment = REPEATED_COMMENT if user == "dimitra" else f"Bien vu, {seed} fois. 很好"
                body = {"scores": self.build_scores(seed), "comment": comment}
                client.call_api("POST", f"reviews/{review['id']}/submit/", body)
            assessment = {"scores": self.build_scores(index + 1), "comment": "J’ai fait de mon mieux."}
            client.call_api("PUT", f"{essay}/self-assessment/", assessment)
        self.end_phase(essay, "reviewing")

    def add_line_comments(self, user, review):
        """Comment on the last block of the typed text (file 0), of each file, and of each member of the zip."""
        client, path = self.clients[user], f"reviews/{review['id']}"
        zip_index = len(review["submission"]["files"])
        for file_index, member in [*((index, 0) for index in range(zip_index)), (zip_index, 1), (zip_index, 2)]:
            lines_path = f"{path}/lines/?file={file_index}&member={member}"
            block = client.call_api("GET", lines_path)["blocks"][-1]
            anchor = {"file": file_index, "member": member, "first": block["first"], "last": block["last"]}
            client.call_api("PUT", f"{path}/comments/{uuid.uuid4()}/", anchor | {"text": f"Précisez № {file_index}."})
            self.commented_files.append(f"{user} GET {lines_path}")

    def publish_essay(self):
        essay, assistant = self.assignments["essay"], self.clients["assistant"]
        self.compute_grades(essay)
        for action, body in (("grade", {"grade": 6.5, "comment": "Vérifié."}), ("skip", None)):
            check = wait_for(lambda: assistant.call_api("POST", f"{essay}/checks/next/", {}))
            assistant.call_api("POST", f"{essay}/checks/{check['id']}/{action}/", body)
            self.deployment.wait_for_jobs()
        self.call_as_instructor("POST", f"{essay}/rulings/missing/", {"kind": "excused"})
        ruling = {"kind": "override", "grade": 7.25, "reason": "Certificat médical"}
        self.call_as_instructor("PUT", f"{essay}/students/{self.enrolment_ids['emile']}/ruling/", ruling)
        self.compute_grades(essay)
        self.call_as_instructor("PATCH", f"{essay}/curve/", {"top": 100, "letters": "A 85, B 70, C 50, F 0"})
        self.call_as_instructor("POST", f"{essay}/curve/anchors/", {"crowd_grade": 5, "final_grade": 66})
        self.call_as_instructor("POST", f"{essay}/quality/")
        self.deployment.wait_for_jobs()
        preview = self.call_as_instructor("GET", f"{essay}/publications/preview/")
        self.call_as_instructor("POST", f"{essay}/publications/", {"key": preview["key"]})

        for user in ("chen", "dimitra"):
            self.clients[user].call_api("POST", f"{essay}/appeals/", {"reason": "La 2ᵉ étape est correcte."})
        appeal = self.clients["instructor"].list_results(f"{essay}/appeals/")[0]
        answer = {"answer": "Accordé.", "new_grade": 7.5}
        self.call_as_instructor("POST", f"{essay}/appeals/{appeal['id']}/answer/", answer)
        self.clients["amara"].call_api("PUT", f"{essay}/results/received/1/helpful/")
        self.clients["bjorn"].call_api("POST", f"{essay}/results/received/1/report/", {"reason": "Hors sujet à 100 %."})
        self.call_as_instructor("PUT", f"{essay}/what-if/", {"method": "median"})
        self.deployment.wait_for_jobs()

    def export_essay_grades(self):
        browser, essay = self.browsers["instructor"], self.assignments["essay"]
        page = browser.get(f"/{self.course}/gradebook/canvas/columns/")
        header = {f"header-{essay.partition('/')[2]}": "Devoir № 1 (4711)"}
        browser.submit_form(page, left_out=get_email("invited"), **header)
        browser.post(f"/{essay}/lms/column/")
        self.run_sweeps("lti", "grading", "notices")
        self.deployment.wait_for_jobs()

    def review_with_grades(self, assignment):
        for index, user in enumerate(STUDENTS):
            grade = 3 + index % 4
            while review := self.clients[user].call_api("POST", f"{assignment}/next-review/"):
                body = {"grade": (grade := grade + 1.5), "comment": f"Ça vaut {grade}."}
                self.clients[user].call_api("POST", f"reviews/{review['id']}/submit/", body)
        self.end_phase(assignment, "reviewing")

    def preview_team_move(self, assignment, users):
        body = {"students": [self.enrolment_ids[user] for user in users], "to": "new"}
        return {"key": self.call_as_instructor("POST", f"{assignment}/teams/preview/move/", body)["key"]}

    def create_team_project(self):
        project = self.create_assignment("project", "Projet d’équipe", team_size=3, check_percent=50)
        users = list(STUDENTS)
        for team in (users[:3], users[3:5], users[5:7]):
            self.call_as_instructor("POST", f"{project}/teams/", self.preview_team_move(project, team))
            self.submit_work(team[0], project)
        self.call_as_instructor("POST", f"{project}/teams/", self.preview_team_move(project, ["chen", "hana"]))
        self.submit_work("hana", project)
        self.end_phase(project, "submitting")
        self.review_with_grades(project)
        self.compute_grades(project)

    def create_open_assignments(self):
        """Leave one assignment in each of the phases grading, reviewing and submitting."""
        quiz, poster = self.create_assignment("quiz", "Contrôle"), self.create_assignment("poster", "ポスター")
        for assignment in (quiz, poster):
            for user in list(STUDENTS)[:4]:
                self.submit_work(user, assignment)
            self.end_phase(assignment, "submitting")
        self.review_with_grades(quiz)
        self.open_review_id = self.clients["amara"].call_api("POST", f"{poster}/next-review/")["id"]

        lab = self.create_assignment("lab", "Übung", team_size=2, students_form_teams=True)
        sample = {"data": {"reasons": "Complet.", "grade": 9}, "files": {"upload": ("modèle.py", uploads.CODE)}}
        self.call_as_instructor("POST", f"{lab}/samples/", **sample)
        self.clients["chen"].call_api("POST", f"{lab}/team/invitations/", {"address": get_email("dimitra")})
        deadline = datetime.fromtimestamp(self.deployment.get_time(), UTC) + timedelta(days=9)
        extension = {"submissions_close_at": deadline.isoformat()}
        self.call_as_instructor("PUT", f"{lab}/students/{self.enrolment_ids['bjorn']}/extension/", extension)
        self.run_sweeps("notices")

    def enable_two_factor(self):
        browser = self.browsers["instructor"]
        page = browser.get("/account/two-factor/")
        secret = html.fromstring(page.text).findtext(".//code").replace(" ", "")
        code = pyotp.TOTP(secret).at(int(self.deployment.get_time()))
        page = browser.submit_form(page, code=code, password=PASSWORD)
        used_code, *unused_codes = html.fromstring(page.text).findtext(".//pre").split()
        second_browser = Client(self.deployment)
        second_browser.submit_form(second_browser.sign_in(get_email("instructor"), PASSWORD), code=used_code)
        self.inputs["two_factor"] = {"secret": secret, "used_code": used_code, "recovery_codes": unused_codes}

    def queue_jobs(self):
        """No worker is running. No job changes another's inputs, so the results do not depend on their order."""
        project, browser = self.assignments["project"], self.browsers["instructor"]
        self.submit_work("bjorn", self.assignments["lab"], {"photo.png": uploads.build_image("PNG", NAMES["bjorn"])})
        self.request_password_reset("goran")
        self.call_as_instructor("POST", f"{self.assignments['quiz']}/runs/", {})
        self.call_as_instructor("POST", f"{project}/quality/")
        self.call_as_instructor("PUT", f"{project}/what-if/", {"method": "median", "review_percent": 40})
        self.call_as_instructor("POST", f"{project}/checks/next/", {})
        self.platform.members[-1]["name"] = "Łukasz Żak-Wójcik"
        self.inputs["lms_members"] = self.platform.members
        browser.post(f"/{self.course}/lms/sync/")
        browser.post(f"/{self.assignments['essay']}/lms/retry/", {"everyone": "1"})
        self.run_sweeps("lti", "grading", "notices", "operations")

    def record_pending_requests(self):
        """Leave pages open, previews unconfirmed, an LTI login unfinished and an account rate-limited."""
        browser, lab = self.browsers["amara"], self.assignments["lab"]
        self.inputs["drafts"] = []
        for path, field in ((f"/{lab}/submit/", "text"), (f"/reviews/{self.open_review_id}/", "comment")):
            page, text = browser.get(path), f"Brouillon inachevé 草稿 ({field})"
            fields = dict(find_form(page, "draft_ticket").form_values())
            fields = {name: value for name, value in fields.items() if name.startswith("draft_")}
            browser.post("/drafts/", fields | {field: text}).raise_for_status()
            storage_keys = sorted(set(re.findall(r'"([0-9a-f]{64})"', page.text)))
            draft = {"path": path, "field": field, "text": text, "form": fields, "storage_keys": storage_keys}
            self.inputs["drafts"].append(draft)

        browser = self.browsers["instructor"]
        browser.submit_form(browser.get(f"/{self.course}/people/import/"), text="Name,Email\nZoë,zoe@invented.example")
        team_preview = self.preview_team_move(lab, ["emile", "goran"])
        self.inputs["team_preview"] = {"path": f"{lab}/teams/", "body": team_preview}
        form = dict(find_form(browser.get("/courses/new/"), "title").form_values())
        form |= {"title": "Algèbre (invented course)", "time_zone": "UTC"}
        location = browser.post("/courses/new/", form, allow_redirects=False).headers["Location"]
        self.inputs["course_form"] = {"form": form, "location": location}

        browser = Client(self.deployment)
        wait_for(lambda: browser.sign_in(get_email("emile"), "a wrong password").status_code == 429)
        self.platform.launch_tool(self.browsers["launcher"], "launcher")  # the sweep has deleted the earlier launches
        browser = Client(self.deployment)
        launch = self.platform.start_launch(browser, "launcher")
        self.inputs["lti_launch"] = {"request": launch, "cookies": browser.session.cookies.get_dict()}
        self.inputs["cookies"] = {
            user: self.browsers[user].session.cookies.get_dict() for user in ("instructor", "amara", "emile", "hana")
        }
