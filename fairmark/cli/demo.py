import json
from dataclasses import asdict

import click

lazy from fairmark.config.startup import database_prepare
lazy from fairmark.portal.demo.build import demo_create


@click.command()
@click.option(
    "--students", type=click.IntRange(2, 100_000), default=40, show_default=True, help="The size of the class."
)
@click.option("--seed", type=int, default=1, show_default=True, help="Fixes the invented work, not the passwords.")
@click.option("--json", "as_json", is_flag=True, help="Print ids, sign-ins and API tokens as JSON.")
def command(students: int, seed: int, as_json: bool) -> None:
    """Add a demo course of invented people and work."""
    database_prepare()
    click.echo(f"Inventing a class of {students:,}…", err=True)
    demo = demo_create(students=students, seed=seed)
    click.echo(json.dumps(asdict(demo)) if as_json else demo.sign_ins())
