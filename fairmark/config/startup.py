"""What a command does before it can use the database."""

from collections.abc import Iterator
from contextlib import contextmanager

import click
import django
from django.core.exceptions import ImproperlyConfigured
from django.db import Error as DatabaseError

from fairmark.common.errors import Refused
from fairmark.common.outages import StorageFailure
from fairmark.operations.schema import schema_upgrade
from fairmark.operations.storage_marker import initialize_storage


def django_load() -> None:
    try:
        django.setup()
    except OSError as error:
        raise click.ClickException(f"Cannot use the data directory: {error}. Set FAIRMARK_DATA_DIR.") from error
    except ImproperlyConfigured as error:
        raise click.ClickException(f"A setting is wrong: {error}") from error


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turns what the administrator can mend into one message, with no traceback."""
    try:
        yield
    except Refused as refusal:
        raise click.ClickException(str(refusal)) from refusal
    except DatabaseError as error:
        raise click.ClickException(f"Cannot use the database: {str(error).strip()}") from error
    except StorageFailure as error:
        raise click.ClickException(f"Cannot use the folder or bucket of files: {error.__cause__ or error}") from error
    except OSError as error:
        raise click.ClickException(str(error)) from error


def database_prepare() -> None:
    django_load()
    with plain_errors():
        schema_upgrade()
        initialize_storage()
