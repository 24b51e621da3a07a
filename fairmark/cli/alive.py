import socket

import click
lazy from django.utils import timezone

from fairmark.cli.serve import ROLES
lazy from fairmark.config.startup import django_load, plain_errors
lazy from fairmark.operations.pulses import live_pulses


@click.command()
@click.argument("roles", type=click.Choice(ROLES), nargs=-1, required=True)
def command(roles: tuple[str, ...]) -> None:
    """Fail unless these roles run on this host. For health checks."""
    django_load()
    with plain_errors():
        here = live_pulses(timezone.now()).filter(host=socket.gethostname())
        if silent := set(roles) - set(here.values_list("role", flat=True)):
            raise click.ClickException(f"Not running on this host: {', '.join(sorted(silent))}.")
