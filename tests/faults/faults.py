"""What goes wrong. Each fault is given the site and a random generator, and lasts for its `with` block."""

import threading
from contextlib import ExitStack, contextmanager
from functools import partial

from tests.faults.raw_http import stall_uploads
from tests.faults.sites import Cluster, Embedded
from tests.faults.tmpfs import fill_tmpfs
from tests.mailbox import HANG_UP

# Where a process kills itself (see rigging.py) when it next gets there.
TRAPS = {
    "hand-in": "web dies between saving work and answering",
    "review": "web dies between saving a review and answering",
    "publication": "web dies halfway through publishing",
    "run": "grader dies halfway through storing a run",
    "cleaning": "worker dies while cleaning a file",
    "mail": "worker dies between sending a mail and noting it",
}


@contextmanager
def kill(role, site, rng):
    rng.choice([host for host in site.hosts if role in host.roles]).kill_role(role)
    yield


@contextmanager
def crash_host(site, rng):
    host = rng.choice(site.hosts)
    host.crash()
    yield
    host.boot().await_web()


@contextmanager
def cut_storage(site, rng):
    site.cut_storage(True)
    yield
    site.cut_storage(False)


@contextmanager
def fail_mail(site, rng):
    """Mail goes out in bursts, which an outage can miss. So the next burst meets trouble as well."""
    addresses = site.query("SELECT email FROM courses_enrolment WHERE role = 'student' ORDER BY id")
    (first,), (second,) = rng.sample(addresses, 2)
    site.mailbox.answers |= {("DATA", first): [HANG_UP], ("RCPT", second): ["451 Try later"]}
    site.mail_line.is_cut = True
    yield
    site.mail_line.is_cut = False


@contextmanager
def empty_broker_folder(site, rng):
    """Again and again, since a message stays there for only a moment."""

    def empty():
        while not over.wait(0.005):
            for message in (site.data / "broker").glob("*.msg"):
                message.unlink(missing_ok=True)

    over = threading.Event()
    threading.Thread(target=empty, daemon=True).start()
    yield
    over.set()


@contextmanager
def lock_sqlite(site, rng):
    with site.connect() as database:
        database.execute("BEGIN IMMEDIATE")
        yield


@contextmanager
def interrupt(name, how, site, rng):
    service = getattr(site, name)
    getattr(service, how)()
    yield
    service.start()


@contextmanager
def stall_clients(site, rng):
    with ExitStack() as uploads:
        for host in site.hosts:
            uploads.enter_context(stall_uploads(f"{host.url}/sign-in/", 300))
        yield


def fill_disk(site, rng):
    return fill_tmpfs(site.tmpfs)


def get_faults(site):
    return FAULTS[type(site)] | ({"disk full": fill_disk} if site.tmpfs else {})


CLOCK_SET_BACK = "clock set back"  # by `Site.start`, so that the whole trial depends on recovering from it
# Each of these lasts until the student's submission has succeeded or has been answered with "try again".
AWAITED = {"storage cut off", "disk full", "300 stalled uploads", "PostgreSQL restarted", "PostgreSQL crashed"}
_ANYWHERE = {
    **{f"{role} killed": partial(kill, role) for role in ("web", "worker", "grader", "scheduler")},
    "whole host killed": crash_host,
    "storage cut off": cut_storage,
    "mail server failing": fail_mail,
    "300 stalled uploads": stall_clients,
}
FAULTS = {
    Embedded: _ANYWHERE | {"broker emptied": empty_broker_folder, "SQLite locked": lock_sqlite},
    Cluster: _ANYWHERE
    | {
        "Redis killed and emptied": partial(interrupt, "redis", "kill"),
        "PostgreSQL restarted": partial(interrupt, "postgres", "stop"),
        "PostgreSQL crashed": partial(interrupt, "postgres", "kill"),
    },
}
