"""Which migrations the database has, and bringing it up to date."""

from collections.abc import Collection

from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from fairmark.common.errors import Refused
from fairmark.operations.locks import SCHEMA, lock

type Migration = tuple[str, str]  # an app's label, and a name


def applied_migrations() -> set[Migration]:
    return set(MigrationRecorder(connection).applied_migrations())


def is_from_later_release(migrations: Collection[Migration]) -> bool:
    return not _known_migrations() >= set(migrations)


def require_known_schema() -> None:
    if is_from_later_release(applied_migrations()):
        raise Refused(
            "The database has been upgraded by a later release of Fairmark. "
            "Install that release, or restore a backup from before the upgrade."
        )


def schema_upgrade() -> None:
    with lock(SCHEMA, wait=True):  # every process of a site may start at once
        require_known_schema()
        if not applied_migrations() >= _known_migrations():  # `migrate` is slow even with nothing to do
            call_command("migrate", interactive=False, verbosity=0, skip_checks=True)


def _known_migrations() -> set[Migration]:
    return set(MigrationLoader(None).disk_migrations)
