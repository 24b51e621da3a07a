"""Photograph the pages whose names match a pattern, and print what axe finds on them: python -m tests.gallery."""

import logging
import os
import re
import tempfile
from collections import defaultdict
from pathlib import Path

import click
import django
import time_machine
from django.test.utils import setup_databases, setup_test_environment
from PIL import Image, ImageDraw
from playwright.sync_api import sync_playwright

from tests.chromium import launch
from tests.gallery.viewing import DESKTOP, PHONE, Easel, unlike

VIEWS = {
    "desktop-light": (DESKTOP, "light"),
    "phone-light": (PHONE, "light"),
    "phone-dark": (PHONE, "dark"),
    "desktop-dark": (DESKTOP, "dark"),
}
SCALE, ROW_HEIGHT, ROWS, MARGIN = 0.58, 640, 2, 20


@click.command()
@click.argument("pattern", default="")
@click.option("--out", type=Path, default=Path(tempfile.gettempdir()) / "fairmark-gallery", show_default=True)
@click.option("--shots/--no-shots", default=True, help="Write screenshots and contact sheets.")
@click.option("--axe/--no-axe", default=True, help="Print what axe finds, and what scrolls sideways.")
@click.option("--every", is_flag=True, help="Also show pages that hold nothing new.")
def main(pattern, out, shots, axe, every):
    """PATTERN is a regular expression for names such as "grading/grades GET published instructor"."""
    exhibits = _collected(pattern)
    pages, rows, faults = [one for one in exhibits if one.is_page] if every else unlike(exhibits), [], defaultdict(list)
    out.mkdir(parents=True, exist_ok=True)
    for old in out.glob("*.gallery.png") if shots else []:
        old.unlink()
    with sync_playwright() as playwright:
        easel = Easel(launch(playwright).new_page())
        for number, page in enumerate(pages):
            stem = f"{number:03}-{re.sub(r'[^A-Za-z0-9]+', '-', page.name)}"
            easel.show(page)
            if shots:
                rows.append((stem, [_shot(easel, out / f"{stem}.{view}.gallery.png", view) for view in VIEWS]))
            for fault in easel.faults() if axe else []:
                faults[fault].append(page.name)
    for start in range(0, len(rows), ROWS):
        _sheet(rows[start : start + ROWS]).save(sheet := out / f"sheet-{start // ROWS:02}.gallery.png")
        print(sheet, *(stem for stem, _ in rows[start : start + ROWS]))
    for fault, names in faults.items():
        print(f"{names[0]}{f' and {len(names) - 1} more' if names[1:] else ''}\n    {fault}")
    print(f"{len(pages)} pages" + (f", {len(faults)} faults" if axe else ""))


def _collected(pattern):
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    logging.disable()  # some scenes fail on purpose
    setup_test_environment()
    setup_databases(verbosity=0, interactive=False, serialized_aliases=[])
    from tests.app.cohort import OPENS
    from tests.gallery.exhibits import Gallery

    with time_machine.travel(OPENS, tick=False) as clock:
        gallery = Gallery(clock, pattern)
    print(*gallery.broken_scenes, sep="\n")
    return gallery.exhibits


def _shot(easel, path, view):
    easel.set(*VIEWS[view])
    easel.page.screenshot(path=path, full_page=True)
    return path


def _sheet(rows):
    """The top of each page in a row of its own, in every view."""
    widths = [round(screen["width"] * SCALE) for screen, _ in VIEWS.values()]
    sheet = Image.new("RGB", (sum(widths) + MARGIN * len(widths), (ROW_HEIGHT + MARGIN) * len(rows)), "grey")
    for row, (stem, paths) in enumerate(rows):
        left, top = MARGIN // 2, row * (ROW_HEIGHT + MARGIN)
        ImageDraw.Draw(sheet).text((left, top + 2), stem, fill="white", font_size=14)
        for path, width in zip(paths, widths, strict=True):
            with Image.open(path) as shot:
                small = shot.resize((width, shot.height * width // shot.width), Image.Resampling.LANCZOS)
            sheet.paste(small.crop((0, 0, width, min(small.height, ROW_HEIGHT))), (left, top + MARGIN))
            left += width + MARGIN
    return sheet


if __name__ == "__main__":
    main()
