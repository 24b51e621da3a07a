import socket
from tempfile import TemporaryDirectory

import click
lazy from django.conf import settings
lazy from django.db import connection

lazy from fairmark.accounts.services import setup_path
lazy from fairmark.config import roles
lazy from fairmark.config.housekeeping import housekeeping
lazy from fairmark.config.installation import write_private
lazy from fairmark.config.startup import database_prepare, plain_errors
lazy from fairmark.config.supervisor import supervise
lazy from fairmark.courses.models import Course
lazy from fairmark.operations.request_counts import DIRECTORY_VARIABLE
lazy from fairmark.portal.demo.build import demo_create

DEMO_STUDENTS = 40
EVERYWHERE = ("0.0.0.0", "::")
ROLES = ("web", "worker", "grader", "scheduler")


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes any free one.")
@click.option("--demo", is_flag=True, help="Add the demo course if there is none, and print its sign-ins.")
@click.option("--only", type=click.Choice(ROLES), multiple=True, help="Run this role and no other; repeatable.")
def command(host: str, port: int, demo: bool, only: tuple[str, ...]) -> None:
    """Run the web server, the workers and the scheduler until stopped."""
    chosen = [role for role in ROLES if role in only or not only]
    listener = _listen(host, port) if "web" in chosen else None
    click.echo("Starting Fairmark…", err=True)
    database_prepare()
    name = f"[{host}]" if ":" in host else host
    with plain_errors():
        if demo:
            click.echo(f"\n{_demo_sign_ins()}")
        if listener:
            _welcome(f"http://{'localhost' if host in EVERYWHERE else name}:{listener.getsockname()[1]}")
        else:
            click.echo(f"\nThis host runs no web server, only: {', '.join(chosen)}")
    click.echo(f"Its data is in {settings.DATA_DIR}\nCtrl-C stops it.\n")
    # SQLite deletes its index of the write-ahead log with the last connection, and on a full disk could not create it
    # again, so that even reads would fail. This connection therefore stays open.
    if connection.vendor != "sqlite":
        connection.close()

    # Someone who listens everywhere and names no address is reached under names that we cannot know.
    hosts = ["*" if host in EVERYWHERE and not settings.SITE_URL else name, *settings.ALLOWED_HOSTS]
    with TemporaryDirectory(prefix="metrics-", dir=settings.DATA_DIR) as counts, housekeeping(chosen):
        supervise(
            roles.build_commands(chosen, listener),
            sockets=[listener.fileno()] if listener else [],
            folder=settings.DATA_DIR,
            environment={
                "FAIRMARK_DATA_DIR": str(settings.DATA_DIR),
                "FAIRMARK_FILES": settings.FILES,
                "FAIRMARK_ALLOWED_HOSTS": ",".join(hosts),
                DIRECTORY_VARIABLE: counts,
            },
        )


def _welcome(address: str) -> None:
    url = settings.SITE_URL or address
    if path := setup_path():
        click.echo(f"\nCreate your own account, the administrator's, at this one-time link:\n  {url}{path}")
    click.echo(f"\nFairmark is at {url}" + ("" if url == address else f", and listens at {address}"))


def _listen(host: str, port: int) -> socket.socket:
    """Listening starts here, so that a busy port is a plain error and early visitors wait instead of failing."""
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=roles.BACKLOG
        )
    except OSError as error:
        raise click.ClickException(f"Cannot listen on {host}, port {port}: {error.strerror}.") from error


def _demo_sign_ins() -> str:
    """The passwords are random, so they are kept for later starts."""
    kept = settings.DATA_DIR / "demo-sign-ins.txt"
    if not Course.objects.filter(is_demo=True).exists():
        kept.unlink(missing_ok=True)
        write_private(kept, demo_create(students=DEMO_STUDENTS, seed=1).sign_ins())
    return (
        kept.read_text(encoding="utf-8") if kept.exists() else "The demo course is the one that `fairmark demo` added."
    )
