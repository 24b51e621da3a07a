import shutil
from pathlib import Path

from tests.skipping import skip_except_in_ci

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def launch(playwright):
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    path = next(filter(None, found), playwright.chromium.executable_path)
    if not Path(path).exists():
        skip_except_in_ci("no Chromium on PATH; `.venv/bin/playwright install chromium` fetches one")
    return playwright.chromium.launch(
        executable_path=path, args=QUIET, ignore_default_args=["--disable-back-forward-cache"]
    )
