from pathlib import Path

import click

lazy from fairmark.config.startup import django_load, plain_errors
lazy from fairmark.operations.backups.saving import backup_save


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Save the database, uploads and generated keys in FILE. The site can stay up."""
    django_load()
    with plain_errors():
        saved = backup_save(file.resolve())
    click.echo(f"Saved {saved.rows:,} rows and {saved.files:,} files in {file}.", err=True)
    if saved.missing:
        raise click.ClickException(
            f"The backup lacks {len(saved.missing):,} of the files that the database names, such as "
            f"{saved.missing[0]}. Check FAIRMARK_FILES."
        )
