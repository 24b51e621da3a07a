import ssl
import subprocess
import threading
from datetime import timedelta

import pytest
from aiosmtpd.smtp import AuthResult
from django.core.exceptions import ImproperlyConfigured
from django.core.mail import mailers
from django.db import connection
from django.urls import reverse
from django.utils import timezone

from fairmark.jobs.models import Job
from fairmark.mail import smtp, writing
from fairmark.mail.models import Message
from fairmark.mail.outbox import messages_queue
from fairmark.mail.sending import BATCH, LEASE, message_send
from fairmark.mail.server import mail_settings
from fairmark.mail.writing import Letter
from tests.app.cohort import browser, make_user, words
from tests.app.post import SITE, addresses, delivered, mailbox_fixture, use_server, work  # noqa: F401
from tests.mailbox import HANG_UP, Mailbox

ADA, BEN, CY = PEOPLE = [f"{name}@uni.example" for name in ("ada", "ben", "cy")]


@pytest.fixture(autouse=True)
def plain_letters(db, clock, monkeypatch):
    def write(messages, now):
        return {message: Letter(message.to, message.topic, [message.topic]) for message in messages}

    monkeypatch.setitem(writing._writers, "test", write)


def queue(people=PEOPLE, words="Hello", kind="test"):
    rows = (Message(kind=kind, topic=words, place=place, to=to) for place, to in enumerate(people))
    messages_queue(rows, now=timezone.now())


def state(address):
    return Message.objects.get(to=address).state


def test_mail_is_sent_by_the_job_and_once_however_often_it_is_queued(mailbox):
    queue()
    queue()
    assert (mailbox.received, Job.objects.count()) == ([], 1)
    mails = delivered(mailbox)
    assert addresses(mails) == PEOPLE
    assert mails[0]["Message-ID"] == f"<{Message.objects.get(to=ADA).pk}@grades.uni.example>"
    queue()
    assert not delivered(mailbox)


def test_a_class_shares_connections_and_jobs_end_between_batches(mailbox):
    queue([f"s{number}@uni.example" for number in range(BATCH + 5)])
    message_send(progress=lambda share: None)
    assert len(mailbox.received) == BATCH
    assert (len(delivered(mailbox)), len(mailbox.peers)) == (BATCH + 5, 2)


def test_server_that_limits_each_connection_gets_everything_without_delay(mailbox):
    mailbox.per_connection = 2
    queue()
    assert addresses(delivered(mailbox)) == PEOPLE


@pytest.mark.parametrize("step", ["RCPT", "DATA"])
def test_temporary_refusal_is_retried_and_a_permanent_one_is_not(mailbox, clock, step):
    mailbox.answers = {(step, ADA): ["550 No such user"], (step, BEN): ["451 Greylisted"]}
    queue()
    assert addresses(delivered(mailbox)) == [CY]
    assert not delivered(mailbox)
    clock.shift(timedelta(minutes=1))
    assert addresses(delivered(mailbox)) == [BEN]
    assert [state(one) for one in PEOPLE] == ["failed", "sent", "sent"]


def test_waits_double_and_a_day_of_failures_is_shown_to_the_administrator(mailbox, clock):
    mailbox.answers = {("MAIL", None): ["530 Authentication required"] * 99}
    queue()
    waits = []
    for _ in range(8):
        assert not delivered(mailbox)
        due_at = min(message.due_at for message in Message.objects.all())
        waits.append((due_at - timezone.now()) // timedelta(minutes=1))
        clock.move_to(due_at)
    assert (waits, len(mailbox.peers)) == ([1, 1, 2, 4, 8, 16, 30, 30], 8)

    clock.shift(timedelta(days=1))
    mailbox.answers.clear()
    assert not delivered(mailbox)
    site = browser(make_user("Root Admin", is_admin=True))
    assert "3 messages of the last week have not gone out. The mail server said: 530" in words(site.get("/admin/"))
    again = {"action": "retry", "_selected_action": [message.pk for message in Message.objects.all()]}
    assert "Queued again: 3" in words(site.post(reverse("admin:mail_message_changelist"), again, follow=True))
    assert addresses(delivered(mailbox)) == PEOPLE


def test_mail_waits_for_a_server_that_is_down(mailbox, settings, clock):
    with Mailbox() as stopped:
        use_server(settings, f"smtp://127.0.0.1:{stopped.port}")
    queue()
    work()
    assert "connection to the mail server failed" in Message.objects.get(to=CY).error
    use_server(settings, f"smtp://127.0.0.1:{mailbox.port}")
    clock.shift(timedelta(hours=5))
    assert addresses(delivered(mailbox)) == PEOPLE


def test_address_on_which_the_server_always_hangs_up_does_not_stop_the_rest(mailbox, clock):
    mailbox.answers = {("RCPT", ADA): [HANG_UP] * 9}
    queue()
    work()
    clock.shift(timedelta(minutes=1))
    assert (addresses(delivered(mailbox)), state(ADA)) == ([BEN, CY], "waiting")


@pytest.mark.parametrize(
    "bad",
    [
        "jdoe",
        "a@b.example\r\nRCPT TO:<c@d.example>",
        "=?utf-8?q?ben?=@uni.example",
        "é@b.fr",
        "a@\u05d0a.example",
        "a@straße.example",
    ],
)
def test_what_is_no_address_fails_alone(mailbox, bad):
    queue([bad, "o'neil+x@münchen.example"])
    assert (addresses(delivered(mailbox)), state(bad)) == (["o'neil+x@xn--mnchen-3ya.example"], "failed")


def test_kind_that_cannot_be_written_does_not_stop_the_others(mailbox):
    queue([ADA], kind="unknown")
    queue([BEN])
    assert (addresses(delivered(mailbox)), state(ADA)) == ([BEN], "waiting")


def test_message_whose_confirmation_was_lost_is_not_repeated(mailbox, clock):
    mailbox.answers = {("DATA", BEN): [HANG_UP]}
    queue()
    work()
    clock.shift(timedelta(hours=1))
    assert (addresses(delivered(mailbox)), state(BEN)) == (PEOPLE, "unconfirmed")


@pytest.mark.parametrize(("step", "outcome"), [("address", "sent"), ("hand_over", "unconfirmed")])
def test_worker_that_dies_repeats_nothing(mailbox, clock, monkeypatch, step, outcome):
    real = getattr(smtp.Session, step)

    def then_die(*arguments):
        real(*arguments)
        raise SystemExit

    queue()
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(smtp.Session, step, then_die)
        work()
    clock.shift(LEASE)
    assert (addresses(delivered(mailbox)), state(ADA)) == (PEOPLE, outcome)


@pytest.mark.django_db(transaction=True)
def test_two_workers_send_each_message_once(mailbox):
    people = sorted(f"s{number}@uni.example" for number in range(20))
    queue(people)

    def worker():
        message_send(progress=lambda share: None)
        connection.close()

    workers = [threading.Thread(target=worker) for _ in range(2)]
    for action in (threading.Thread.start, threading.Thread.join):
        list(map(action, workers))
    assert addresses(mailbox.take()) == people


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("Hi\r\nBcc: eve@uni.example\r\n\r\n.\r\nQUIT", "Hi Bcc: eve@uni.example . QUIT"),
        ("=?utf-8?q?Not_this?= & <b>, which is long enough to be folded",) * 2,
        ("Économie 数学\u2028“two”", "Économie 数学 “two”"),
        ("=?utf-8?q?Hi=0D=0ABcc:_eve@uni.example?=",) * 2,
        (".", "."),
    ],
)
def test_users_text_stays_text(mailbox, typed, read):
    queue([ADA], typed)
    (mail,) = delivered(mailbox)
    assert (mail["Subject"], mail.text.strip(), mail["Bcc"], mail.get_content_type()) == (
        read,
        read,
        None,
        "text/plain",
    )


def test_link_that_the_server_quotes_is_not_kept(mailbox):
    mailbox.answers = {("DATA", ADA): [f"554 Blocked URL {SITE}/invitation/secret/ found"]}
    queue([ADA])
    work()
    assert Message.objects.get().error == "The mail server said: 554 Blocked URL https://… found"


def test_old_messages_and_finished_jobs_are_forgotten(mailbox, clock):
    queue()
    assert delivered(mailbox)
    clock.shift(timedelta(days=91))
    assert not delivered(mailbox)
    assert not Message.objects.exists()
    assert not Job.objects.exists()


@pytest.mark.filterwarnings("ignore:Session.login_data")
def test_password_goes_only_over_tls_to_a_server_with_a_trusted_certificate(settings, clock, tmp_path, monkeypatch):
    pem, passwords = tmp_path / "server.pem", []
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    subprocess.run(
        [*make.split(), "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", pem, "-out", pem],
        check=True,
        capture_output=True,
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)

    def sign_in(server, session, envelope, mechanism, given):
        passwords.append(given.password)
        return AuthResult(success=True)

    with Mailbox(tls_context=context, require_starttls=True, authenticator=sign_in, auth_required=True) as mailbox:
        use_server(settings, f"smtp+tls://grades%40uni.example:p%2Fw+1@127.0.0.1:{mailbox.port}")
        queue([ADA])
        assert (delivered(mailbox), passwords) == ([], [])
        assert "CERTIFICATE_VERIFY_FAILED" in Message.objects.get().error
        monkeypatch.setenv("SSL_CERT_FILE", str(pem))
        clock.shift(timedelta(minutes=1))
        assert (addresses(delivered(mailbox)), passwords) == ([ADA], [b"p/w+1"])


@pytest.mark.parametrize(
    ("scheme", "expected"),
    [("smtp", [25, False, False]), ("smtp+tls", [587, True, False]), ("smtp+ssl", [465, False, True])],
)
def test_each_scheme_has_its_usual_port(settings, scheme, expected):
    use_server(settings, f"{scheme}://mail.uni.example")
    backend = mailers.default
    assert [backend.port, backend.use_tls, backend.use_ssl, backend.timeout] == [*expected, 20]


@pytest.mark.parametrize(
    ("sender", "expected_name", "expected_email"),
    [
        (ADA, "", ADA),
        (f"Univ. Grades <{ADA}>", "Univ. Grades", ADA),
        (f'"Maths, Uni" <{ADA}>', "Maths, Uni", ADA),
        ("Prüfungsamt <noten@münchen.example>", "Prüfungsamt", "noten@xn--mnchen-3ya.example"),
    ],
)
def test_sender_arrives_as_configured(mailbox, settings, sender, expected_name, expected_email):
    settings.DEFAULT_FROM_EMAIL = mail_settings("smtp://127.0.0.1", sender=sender)["DEFAULT_FROM_EMAIL"]
    queue([BEN])
    (mail,) = delivered(mailbox)
    (address,) = mail["From"].addresses
    assert (address.display_name, address.addr_spec, mail.sender) == (expected_name, *[expected_email] * 2)


def test_long_unsubscribe_url_is_not_encoded_or_folded():
    url = f"{SITE}/stop/{'token' * 30}/"
    content = writing.as_bytes(Message(), Letter(ADA, "Hello", ["Hello"], opt_out_link=url))
    assert f"\r\nList-Unsubscribe: <{url}>\r\n".encode() in content


@pytest.mark.parametrize(
    ("url", "sender", "reason"),
    [
        ("smtps://mail.uni.example", ADA, "must look like smtp"),
        ("mail.uni.example:25", ADA, "must look like smtp"),
        ("smtp+tls://me:hunter/2@mail.uni.example", ADA, "Percent-encode"),
        ("smtp://me:hunter2@mail.uni.example", ADA, "unencrypted"),
        ("smtp+tls://me@mail.uni.example", ADA, "both a user and a password"),
        ("smtp://mail.uni.example", "é@uni.example", "FAIRMARK_MAIL_FROM"),
        ("smtp://mail.uni.example", f"{ADA}, {BEN}", "FAIRMARK_MAIL_FROM"),
        ("smtp://mail.uni.example", "Fairmark", "FAIRMARK_MAIL_FROM"),
        ("smtp://mail.uni.example", f"Maths, Uni <{ADA}>", "FAIRMARK_MAIL_FROM"),
    ],
)
def test_wrong_settings_are_refused_without_showing_the_password(url, sender, reason):
    with pytest.raises(ImproperlyConfigured, match=reason) as refusal:
        mail_settings(url, sender=sender)
    assert "hunter" not in str(refusal.value)
