"""Settings, addresses and the entry points of the web and worker processes."""

import os

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "fairmark.config.settings")
