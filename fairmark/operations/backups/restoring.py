"""Putting a backup in place of the site. Until one transaction commits, the site is as it was."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from fairmark.accounts.models import User
from fairmark.common.errors import Refused
from fairmark.common.outages import StorageFailure
from fairmark.common.storage import private_draft
from fairmark.courses.models import Course
from fairmark.operations.backups.archive import Backup, generated_keys
from fairmark.operations.backups.tables import files_named_in, last_id_set, rows_insert, tables_after
from fairmark.operations.caches import caches_clear
from fairmark.operations.locks import SCHEMA, lock
from fairmark.operations.models import Pulse
from fairmark.operations.pulses import LIFE, SWEEPS, live_pulses
from fairmark.operations.schema import applied_migrations, is_from_later_release, schema_upgrade
from fairmark.operations.storage_marker import mark_restore_target


def backup_restore(backup: Backup, *, overwrite: bool) -> None:
    with lock(SCHEMA, wait=True):
        _require_free_site(overwrite)
        before = applied_migrations()
        old_files = set() if is_from_later_release(before) else files_named_in(tables_after(before).values())
        with mark_restore_target(), _files_added(backup), _keys_replaced(backup):
            _database_replace(backup)
    schema_upgrade()
    for name in old_files.difference(backup.names_in("files")):
        default_storage.delete(name)
    caches_clear()


def _require_free_site(overwrite: bool) -> None:
    tables = connection.introspection.table_names()
    if tables and Course._meta.db_table not in tables:
        raise Refused("This database holds tables that are not Fairmark's. Restore into an empty one.")
    if tables and not overwrite and (User.objects.exists() or Course.objects.exists()):
        raise Refused("This site has data, which a restore would replace. To do that, add --overwrite.")
    if Pulse._meta.db_table in tables:
        hosts = set(live_pulses(timezone.now()).exclude(role=SWEEPS).values_list("host", flat=True))
        if hosts:
            raise Refused(
                f"Fairmark is running on {', '.join(sorted(hosts))}. Stop it first. "
                f"If it was killed, wait {LIFE.seconds} seconds."
            )


@contextmanager
def _files_added(backup: Backup) -> Iterator[None]:
    """Names are random and never used again, so a file of the same name is the same file, or a damaged copy of it."""
    added = []
    try:
        for name in backup.names_in("files"):
            if not default_storage.exists(name):
                added.append(name)
            with backup.archive.open(f"files/{name}") as member:
                default_storage.save(name, File(member))
        yield
    except BaseException:
        with suppress(StorageFailure):
            for name in added:
                default_storage.delete(name)
        raise


@contextmanager
def _keys_replaced(backup: Backup) -> Iterator[None]:
    """Written before the block, when a full disk still changes nothing, and put in place after it."""
    names = backup.names_in("keys")
    with ExitStack() as drafts:
        for name in names:
            draft = drafts.enter_context(private_draft(settings.DATA_DIR / name))
            draft.write(backup.archive.read(f"keys/{name}"))
            draft.flush()
        yield
    for key in generated_keys():
        if key.name not in (*names, "secret-key"):
            key.unlink()


def _database_replace(backup: Backup) -> None:
    try:
        # SQLite changes tables inside a transaction only if its checks were turned off outside it.
        with connection.constraint_checks_disabled(), transaction.atomic():
            _tables_recreate(backup)
            for name, table in tables_after(backup.manifest["migrations"]).items():
                connection.cursor().execute(f"DELETE FROM {connection.ops.quote_name(name)}")  # a migration's own rows
                with backup.archive.open(f"tables/{name}.jsonl") as lines:
                    rows_insert(table, lines)
                if last := backup.manifest["tables"][name]["last_id"]:
                    last_id_set(table, last)
            connection.check_constraints()
            if connection.vendor == "postgresql":
                connection.cursor().execute("ANALYZE")  # or the first pages are planned for empty tables
    except (DataError, IntegrityError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise Refused(f"The database refuses a row of the backup: {cause} Nothing was changed.") from error


def _tables_recreate(backup: Backup) -> None:
    """Make the tables as they were on the day of the backup. Later migrations then upgrade its rows as usual."""
    with connection.schema_editor() as editor:
        for name in connection.introspection.table_names():
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(name)})
    executor, wanted = MigrationExecutor(connection), backup.manifest["migrations"]
    whole = executor.migration_plan(executor.loader.graph.leaf_nodes())
    executor.migrate(wanted, plan=[(step, False) for step, _ in whole if (step.app_label, step.name) in wanted])
    if connection.vendor == "postgresql":
        connection.cursor().execute("SET CONSTRAINTS ALL DEFERRED")  # migrations leave some of them immediate
