from typing import Any

from django.core.files.storage import default_storage
from django.core.management.base import BaseCommand, CommandParser
from django.utils import timezone

from fairmark.operations.orphans import orphans
from fairmark.operations.schema import require_known_schema


class Command(BaseCommand):
    help = "List the stored files, a day old or more, that this site's database does not name."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--delete", action="store_true", help="delete them too, which cannot be undone")

    def handle(self, delete: bool, **options: Any) -> None:
        require_known_schema()  # a later release may name files in tables that this one does not know
        found = orphans(now=timezone.now())
        for name, stored_at in found.items():
            self.stdout.write(f"{name}\t{stored_at:%Y-%m-%d %H:%M} UTC")
            if delete:
                default_storage.delete(name)
        if not found:
            self.stderr.write("There are none.", style_func=str)
        elif delete:
            self.stderr.write(f"Files deleted: {len(found)}.", style_func=str)
        else:
            self.stderr.write(
                "A crash can leave a few. They may also be work that was handed in after a backup that you restored, "
                "or the files of another site that shares this storage. If they are not, add --delete.",
                style_func=str,
            )
