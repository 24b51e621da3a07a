"""Looking at the database all through the trial, for what would be gone by its end."""

import time
from contextlib import suppress

import psycopg2

INTERVAL_SECONDS = 0.15  # half of the pause that the rigging makes
SILENT_SECONDS = 5


def half_visible(site, students):
    """One statement, so that it sees one moment."""
    rows = site.query(f"""
        SELECT 'run' FROM grading_run r
        WHERE (SELECT count(*) FROM grading_result WHERE run_id = r.id)
            + (SELECT count(*) FROM grading_runinput WHERE run_id = r.id)
            <> CASE WHEN finished_at IS NULL THEN 0 ELSE {students + 1} END
        UNION SELECT 'publication' FROM grading_publication p
        WHERE (SELECT count(*) FROM grading_grade WHERE publication_id = p.id) <> {students}
        UNION SELECT 'publication' FROM courses_assignment a
        WHERE (published_at IS NULL) = EXISTS (SELECT 1 FROM grading_publication WHERE assignment_id = a.id)
    """)
    return [f"Half visible: a {what}" for (what,) in rows]


class Watch:
    def __init__(self, site, ledger, students):
        self.site, self.ledger, self.students = site, ledger, students
        self.signs = {}  # for each running job: its attempt and lease, and when those last changed
        self.silences = []  # seconds from a job's last sign of life until a worker had it again

    def keep(self):
        while not self.ledger.over.wait(INTERVAL_SECONDS):
            with suppress(psycopg2.OperationalError, psycopg2.InterfaceError):
                self.ledger.problems += half_visible(self.site, self.students)
                self._time_jobs()
                self.ledger.count("looks at the database")

    def _time_jobs(self):
        rows = self.site.query("SELECT id, attempts, due_at FROM jobs_job WHERE state = 'running'")
        running, now = {job: sign for job, *sign in rows}, time.monotonic()
        for job, (sign, since) in list(self.signs.items()):
            if running.get(job) != sign:
                del self.signs[job]
                if now - since > SILENT_SECONDS and self._attempts(job) > sign[0]:
                    self.silences.append(now - since)
        self.signs = {job: (sign, now) for job, sign in running.items()} | self.signs

    def _attempts(self, job):
        """A finished mail job is soon deleted, and is then taken to have been tried again."""
        rows = self.site.query(f"SELECT attempts FROM jobs_job WHERE id = {job}")
        return rows[0][0] if rows else float("inf")
