from pathlib import Path

import click
lazy from django.conf import settings

lazy from fairmark.config.installation import secret_key
lazy from fairmark.config.startup import django_load, plain_errors
lazy from fairmark.operations.backups.archive import secret_key_digest, verified
lazy from fairmark.operations.backups.restoring import backup_restore


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--overwrite", is_flag=True, help="Replace the data that the site has now.")
def command(file: Path, overwrite: bool) -> None:
    """Restore a backup, into whichever database and storage are set. Stop the site first."""
    django_load()
    with plain_errors(), verified(file) as backup:
        backup_restore(backup, overwrite=overwrite)
        click.echo(f"Restored the site as it was at {backup.manifest['made_at']}.", err=True)
        if secret_key_digest(secret_key(settings.DATA_DIR)) != backup.manifest["secret_key_digest"]:
            kept = "secret-key" in backup.names_in("keys")
            source = f"the text of {settings.DATA_DIR / 'secret-key'}" if kept else "what it was on that site"
            click.echo(
                "This site has another secret key, so everyone must sign in again and links in earlier mail stop "
                f"working. To avoid that, set FAIRMARK_SECRET_KEY to {source}.",
                err=True,
            )
