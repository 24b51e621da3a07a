import click
lazy from django.core.management import execute_from_command_line

lazy from fairmark.config.startup import django_load, plain_errors


@click.command(
    context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False}, add_help_option=False
)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def command(arguments: tuple[str, ...]) -> None:
    """Run any Django management command."""
    django_load()
    with plain_errors():
        execute_from_command_line(["fairmark manage", *arguments])
