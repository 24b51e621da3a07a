"""`fairmark roster`: class lists, without a database."""

from pathlib import Path

import click

from fairmark.sheets.code_pages import CODE_PAGES
from fairmark.sheets.reading import SheetError, file_bytes
from fairmark.sheets.roster import MAX_MEGABYTES, open_roster
from fairmark.sheets.writing import csv_lines

FIELDS = ["name", "email", "student_id", "login", "lms_id", "section", "group"]


@click.group()
def command() -> None:
    """Work with class lists."""


@command.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--sheet", default="", metavar="TITLE", help="The worksheet to read, if there are several.")
@click.option(
    "--encoding",
    type=click.Choice(list(CODE_PAGES)),
    help="How to read text that is neither Unicode nor Western European.",
)
def check(file: Path, sheet: str, encoding: str | None) -> None:
    """Print the people that an import would find in FILE, as CSV.

    FILE is an export from Canvas, Moodle, Blackboard, D2L or Google Classroom, a spreadsheet, or a list of addresses.
    """
    try:
        roster = open_roster(file.name, file_bytes(file, MAX_MEGABYTES), sheet, encoding or "")
        people = roster.people()
    except SheetError as error:
        raise click.ClickException(str(error)) from error
    rows = [FIELDS, *([getattr(person, field) for field in FIELDS] for person in people)]
    click.echo("".join(csv_lines(rows)).encode(), nl=False)  # UTF-8, whatever the locale
    for note in roster.notes:
        click.echo(note, err=True)
    for person in people:
        if person.not_a_student:
            click.echo(f"Line {person.line} says “{person.not_a_student}”, so an import asks first.", err=True)
