from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser

from fairmark.accounts.models import User, normal_login
from fairmark.accounts.services import password_link_path


class Command(BaseCommand):
    help = "Print a link that opens an account once, within three days. With passwords on, it sets a new one."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("login", help="the account's address or username")

    def handle(self, login: str, **options: Any) -> None:
        user = User.objects.filter(login=normal_login(login)).first()
        if user is None:
            raise CommandError(f"No account signs in as {login}. `fairmark manage createsuperuser` makes one.")
        if not user.is_active:
            raise CommandError(f"The account {user.login} is locked.")
        self.stdout.write(settings.SITE_URL + password_link_path(user))
