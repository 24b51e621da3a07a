"""What belongs to one installation: its data directory, its secret key, its language and its share of the machine."""

import gettext
import os
import re
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from django.utils.translation import to_language
from platformdirs import user_data_path

from fairmark.language import LOCALE, TRANSLATIONS

PACKAGE_DIR = Path(__file__).resolve().parent.parent


def data_directory() -> Path:
    """Return the data directory, made if need be. A checkout keeps its data beside the code."""
    checkout = PACKAGE_DIR.parent
    default = checkout / "data" if (checkout / "manage.py").exists() else user_data_path("fairmark")
    directory = Path(os.environ.get("FAIRMARK_DATA_DIR") or default).expanduser().resolve()
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    return directory


def count_setting(name: str, default: int, *, least: int = 1, most: int = 256) -> int:
    text = os.environ.get(name) or str(default)
    if not (text.isdecimal() and least <= int(text) <= most):
        raise ImproperlyConfigured(f"{name} must be a whole number from {least} to {most}.")
    return int(text)


def language_setting() -> str:
    """Django's code for the site's language. Gettext itself would fall back to English without a word."""
    if os.environ.get("FAIRMARK_TRANSLATIONS") and not (TRANSLATIONS.is_absolute() and TRANSLATIONS.is_dir()):
        raise ImproperlyConfigured("FAIRMARK_TRANSLATIONS must be the full path of a folder that exists.")
    if not re.fullmatch(r"[a-z]{2,3}(_[A-Z]{2}|_[A-Z][a-z]{3})?", LOCALE):
        raise ImproperlyConfigured("FAIRMARK_LANGUAGE must be a locale name, written like de, pt_BR or zh_Hans.")
    if LOCALE.partition("_")[0] != "en" and not gettext.find("django", TRANSLATIONS, [LOCALE]):
        catalogue = TRANSLATIONS / LOCALE / "LC_MESSAGES/django.mo"
        raise ImproperlyConfigured(f"FAIRMARK_LANGUAGE needs the catalogue {catalogue}. See docs/translating.md.")
    return to_language(LOCALE)


def write_private(path: Path, text: str) -> None:
    """Create a file that only its owner can read. If processes race, the first wins and none sees half a file."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent) as draft, suppress(FileExistsError):
        draft.write(text)
        draft.flush()
        os.fsync(draft.fileno())
        path.hardlink_to(draft.name)


def secret_key(directory: Path) -> str:
    if given := os.environ.get("FAIRMARK_SECRET_KEY"):
        return given
    path = directory / "secret-key"
    if not path.exists():
        write_private(path, secrets.token_urlsafe(50))
    return path.read_text().strip()
