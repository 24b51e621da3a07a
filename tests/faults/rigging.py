"""An app that is added to the servers under trial. It lets them die at the moments that a random kill would miss."""

import os
import secrets
import signal
import threading
import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.apps import AppConfig
from django.conf import settings
from django.db.models.signals import post_save
lazy import time_machine

WRITES = {"submit": "hand-in", "review": "review", "api-review-submit": "review"}  # traps by route
HALFWAY = {"RunInput": "run", "Publication": "publication"}  # by model; the results or grades are still to be written
PAUSE_SECONDS = 0.3  # halfway through a run or a publication, so that the watch gets a look


def spring(trap):
    """Kill this process if the trap is set. Of those that reach it together, one removes it."""
    with suppress(FileNotFoundError):
        Path(os.environ["TRIAL_TRAPS"], trap).unlink()
        os.kill(os.getpid(), signal.SIGKILL)


def springing_after(trap, function):
    def rigged(*arguments):
        outcome = function(*arguments)
        spring(trap)
        return outcome

    return rigged


def dying_before_the_answer(respond):
    def middleware(request):
        response = respond(request)
        if (
            request.method == "POST"
            and response.status_code < 400
            and (trap := WRITES.get(request.resolver_match.url_name))
        ):
            spring(trap)
        return response

    return middleware


def on_save(sender, **_):
    if trap := HALFWAY.get(sender.__name__):
        time.sleep(PAUSE_SECONDS)
        spring(trap)


def hurry():
    """For the short trial, which cannot wait for real leases and sweeps."""
    from fairmark.jobs import running
    from fairmark.mail import sending

    running.LEASE, running.RETRY_DELAY = timedelta(seconds=6), timedelta(seconds=1)
    sending.SHORTEST_WAIT = sending.LONGEST_WAIT = timedelta(seconds=1)
    for sweep in settings.CELERY_BEAT_SCHEDULE.values():
        if sweep["schedule"] <= 30:
            sweep["schedule"] = 2


def run_clock_fast(flag):
    """Keep this process's wall clock a day ahead until `flag` is deleted."""

    def set_clock_back():
        while flag.exists():
            time.sleep(0.02)
        travel.stop()

    travel = time_machine.travel(time.time() + 86400)
    travel.start()
    threading.Thread(target=set_clock_back, daemon=True).start()


def plant():
    """Bugs that the trial must find: a run outside a transaction, a retry taken for new work, and a mail sent again."""
    from fairmark.grading import computing
    from fairmark.mail import sending
    from fairmark.submissions import services

    computing._store = computing._store.__wrapped__
    services.version_digest = lambda *_: secrets.token_hex(32)
    sending.LEASE = timedelta(0)
    sending.State = type("State", (), {**sending.State.__members__, "SENDING": sending.State.WAITING})


class Rigging(AppConfig):
    name = "rigging"

    def ready(self):
        from fairmark.mail.smtp import Session
        from fairmark.submissions import copies

        post_save.connect(on_save)
        copies.clean_apart = springing_after("cleaning", copies.clean_apart)
        Session.hand_over = springing_after("mail", Session.hand_over)
        if (flag := Path(os.environ["TRIAL_CLOCK_FLAG"])).exists():
            run_clock_fast(flag)
        if os.environ["TRIAL_IS_HURRIED"]:
            hurry()
        if os.environ["TRIAL_HAS_BUGS"]:
            plant()
