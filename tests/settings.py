"""The real settings, on a data directory that is thrown away."""

import os
import tempfile

_folder = tempfile.TemporaryDirectory(prefix="fairmark-tests-")
for _name in [name for name in os.environ if name.startswith("FAIRMARK_") or name == "REDIS_URL"]:
    del os.environ[_name]
os.environ["FAIRMARK_DATA_DIR"] = _folder.name

from fairmark.config.settings import *  # noqa: E402, F403
from fairmark.config.settings import DATA_DIR, DATABASES  # noqa: E402

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["TEST"] = {"NAME": DATA_DIR / "test.sqlite3"}  # a file, so that threads contend as in use
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or each test client would scan every static file
