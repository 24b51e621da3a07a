"""tests/test_translating.py runs this, on a site whose catalogue has no ASCII letters."""

import re

from django.db import connection
from lxml import html

from fairmark.language import LOCALE, TRANSLATIONS
from tests.gallery.exhibits import Gallery

LEFT_ALONE = "self::code or self::pre or self::kbd or self::script or @translate='no' or @class='sheet'"  # or work
SHOWN = f"//text()[not(ancestor::*[{LEFT_ALONE}])]"
SPOKEN = "//@aria-label | //@title | //@placeholder | //@alt | //@data-confirm | //@data-announce"
NUMERIC = "//svg//@*[name() != 'points'] | //progress/@* | //input[@type='number']/@* | //input[@type='hidden']/@value"
PHRASE = re.compile(r"[A-Za-z]+(?: [A-Za-z]+)*")
# Names, German words that are English too, and the labels of the admin's icons, which Django does not translate.
ALIKE = {"ACT", "Canvas", "Administration", "Bytes", "Search", "True", "False", "None"}
ALIKE |= {"Run"}  # the admin's action button, which Django 6.1's German catalogue lacks


def test_every_page_is_translated_and_keeps_its_numbers(db, clock, monkeypatch):
    monkeypatch.setenv("FAIRMARK_LANGUAGE", LOCALE)  # again, for the processes that read files
    monkeypatch.setenv("FAIRMARK_TRANSLATIONS", str(TRANSLATIONS))
    stored = set()

    def noted(execute, statement, values, *rest):
        if statement.startswith(("INSERT", "UPDATE")):
            stored.update(value for value in values if isinstance(value, str))
        return execute(statement, values, *rest)

    with connection.execute_wrapper(noted):
        gallery = Gallery(clock)
    catalogue = (TRANSLATIONS / "de/LC_MESSAGES/django.po").read_text()
    english = set(re.findall(r"\b[a-z]{3,}\b", " ".join(re.findall("^msgid.*", catalogue, re.MULTILINE))))
    users_text, phrases, faults = "\n".join(stored), {}, {}
    for exhibit in gallery.exhibits:
        if exhibit.html.strip() and not exhibit.name.startswith("api/schema-page"):  # which stays in English
            page = html.fromstring(exhibit.html)
            phrases |= dict.fromkeys(PHRASE.findall("\n".join(page.xpath(f"{SHOWN} | {SPOKEN}"))), exhibit.name)
            faults |= {one: exhibit.name for one in page.xpath(NUMERIC) if re.fullmatch(r"-?\d+,\d+", one)}
    for phrase, name in phrases.items():
        words = phrase.lower().split()
        if 2 * sum(word in english for word in words) > len(words) and phrase not in users_text and phrase not in ALIKE:
            faults[phrase] = name
    assert not gallery.broken_scenes, "\n".join(gallery.broken_scenes)
    assert not faults, "\n".join(f"{name}: {text}" for text, name in faults.items())
    assert sum("Ｓｉｇｎ ｏｕｔ" in exhibit.html for exhibit in gallery.exhibits) > 300
