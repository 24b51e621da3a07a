"""Locates the isolated environments that the Makefile builds in .venv/GROUP, one per dependency group."""

import sys
from pathlib import Path

from tests.skipping import skip_except_in_ci


def get_executable(group, name="python"):
    environment = Path(sys.prefix) / group
    if not (environment / "installed").exists():
        skip_except_in_ci(f"{environment} is not installed; run `make test-environments`")
    return environment / "bin" / name
