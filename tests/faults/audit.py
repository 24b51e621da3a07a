"""Holding the ledger against the database, the storage and the mailbox. Each check yields what is wrong."""

from collections import Counter, defaultdict
from statistics import mean
from uuid import UUID

from tests.faults.ledger import Verdict, Work
from tests.faults.student import REVIEWS


def audit(site, ledger, students):
    work, reviews = stored_work(site), stored_reviews(site)
    yield from lost(work, reviews, ledger, ledger)
    yield from doubled(site, work, reviews, ledger)
    yield from wrong_grades(site, ledger)
    yield from failed_jobs(site)
    yield from wrong_copies(site)
    yield from wrong_mail(site, ledger, students)


def stored_work(site):
    files, work = defaultdict(dict), defaultdict(list)
    for version, name, content in site.query("SELECT version_id, name, content FROM submissions_file"):
        files[version][name] = site.stored(content)
    for version, assignment, author, text in site.query("""
        SELECT v.id, assignment_id, login, text FROM submissions_version v
        JOIN submissions_submission s ON s.id = submission_id JOIN courses_enrolment e ON e.id = sent_by_id
        JOIN (SELECT id AS current, number AS latest FROM submissions_version) c ON current = current_id
        WHERE number <= latest ORDER BY number
    """):
        work[_id(assignment), author].append(Work(text, files[version]))
    return work


def stored_reviews(site):
    """A review whose score is missing or differs from its grade has None for a grade."""
    rows = site.query("""
        SELECT r.id, assignment_id, login, points, r.comment FROM reviews_review r
        JOIN courses_enrolment e ON e.id = reviewer_id
        LEFT JOIN reviews_score ON review_id = r.id AND state = 'submitted' AND points = grade
    """)
    return {_id(review): Verdict(_id(assignment), *rest) for review, assignment, *rest in rows}


def lost(work, reviews, then, final):
    """All that was acknowledged by `then` is there, unless its writer went on to revise it."""
    for key, versions in then.work.items():
        if any(version not in work[key] for version in versions):
            yield f"Lost or changed: the work of {key}"
    for review, verdicts in then.reviews.items():
        if reviews.get(review) not in final.reviews[review][len(verdicts) - 1 :]:
            yield f"Lost or changed: review {review}"


def doubled(site, work, reviews, ledger):
    for key, versions in work.items():
        if len(versions) > len(ledger.work.get(key, [])):
            yield f"Doubled: the work of {key}"
    for review in reviews.keys() - ledger.reviews.keys():
        yield f"Doubled: review {review}, which nobody handed in"
    for table, known in (("courses_assignment", ledger.assignments), ("grading_publication", ledger.published)):
        if (count := site.query(f"SELECT count(*) FROM {table}")[0][0]) != len(known):
            yield f"Lost or doubled: {table} has {count} rows for {len(known)}"
    for (submission,) in site.query("""
        SELECT id FROM submissions_submission s
        WHERE likely_reviews <> (SELECT coalesce(sum(likelihood), 0) FROM reviews_review WHERE submission_id = s.id)
    """):
        yield f"Lost or doubled: the count of reviews of submission {submission}"


def wrong_grades(site, ledger):
    """Everyone has credit for all their reviews, and a plain mean is that of the grades in the ledger."""
    given = defaultdict(list)
    for review, submission in site.query("SELECT id, submission_id FROM reviews_review"):
        given[submission] += [verdict.grade for verdict in ledger.reviews.get(_id(review), [])[-1:]]
    for assignment, submission, consensus, done in site.query("""
        SELECT assignment_id, submission_id, g.consensus, reviews_done FROM grading_grade g
        JOIN grading_publication p ON p.id = publication_id JOIN grading_result r ON r.id = result_id
    """):
        is_mean = ledger.assignments.get(_id(assignment)) == "mean" and given[submission]
        if done != REVIEWS or (is_mean and abs(float(consensus) - mean(given[submission])) > 1e-6):
            yield f"Wrong grade: submission {submission}"


def failed_jobs(site):
    for kind, error in site.query("SELECT kind, error FROM jobs_job WHERE state = 'failed'"):
        yield f"Failed: a {kind} job. {error}"


def wrong_copies(site):
    for name, original, copy, size in site.query("""
        SELECT name, f.content, c.content, c.size FROM submissions_file f JOIN submissions_copy c ON c.id = copy_id
    """):
        content = site.stored(copy) if copy else None
        if content is None:
            yield f"Withheld: {name}"
        elif len(content) != size or b"@uni.example" in content or (name.endswith(".txt") and copy != original):
            yield f"Wrong copy: {name}"


def wrong_mail(site, ledger, students):
    """Mail is sent at most once, so one that was cut off on its way may or may not have come."""
    received = Counter(mail["Message-ID"].strip("<").partition("@")[0] for mail in site.mailbox.received)
    for message in (message for message, count in received.items() if count > 1):
        yield f"Repeated: mail {message}"
    told = Counter()
    for message, kind, topic, state in site.query("SELECT id, kind, topic, state FROM mail_message"):
        if state not in ("sending", "unconfirmed") and state != ("sent" if received[_id(message)] else "skipped"):
            yield f"Wrong mail: {message} is {state}, and came {received[_id(message)]} times"
        told[topic] += kind == "grades published" and state != "skipped"
    for assignment in ledger.published:
        if told[assignment] != students:
            yield f"Wrong mail: {told[assignment]} students were told of the grades of {assignment}"


def _id(stored):
    """SQLite keeps a UUID without its hyphens."""
    return str(UUID(str(stored)))
