"""The site's one language. Code that runs without Django translates with these, from the same catalogue."""

import gettext as _gettext
import os
from pathlib import Path

LOCALE = os.environ.get("FAIRMARK_LANGUAGE") or "en"
TRANSLATIONS = Path(os.environ.get("FAIRMARK_TRANSLATIONS") or Path(__file__).parent / "locale")

_catalogue = _gettext.translation("django", TRANSLATIONS, [LOCALE], fallback=True)
gettext, ngettext = _catalogue.gettext, _catalogue.ngettext
