"""All text can be translated: by a reading of the source, and by showing every page in an invented language."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.manual import CHECKOUT, documented
from tests.services import program
from tests.wording import PACKAGE, in_python, in_script, in_template, unmarked_words

# What a translator keeps as it is: placeholders, markup and escapes.
KEPT = r"%\(\w+\)[\d.,]*\w|%[sd%]|\{\w*\}|<[^>]*>|&\w+;|\\."
ENTRY = re.compile(r'^msgid "(.+)"\n(?:msgid_plural "(.+)"\n)?msgstr.*(?:\nmsgstr.*)*', re.MULTILINE)


def test_no_text_in_the_source_is_out_of_a_translators_reach():
    assert unmarked_words(PACKAGE) == []


@pytest.mark.parametrize(
    ("check", "unmarked", "marked"),
    [
        (in_template, "<b>Save</b>", '<b>{% translate "Save" %}</b>'),
        (in_template, '<nav aria-label="Pages">', '<nav aria-label="{% translate "Pages" %}">'),
        (in_template, '{% tab "Grades" "grades" %}', '{% tab _("Grades") "grades" %}'),
        (in_python, 'raise Refused(f"Give {n} more.")', 'raise Refused(_("Give %(n)s more.") % {"n": n})'),
        (in_python, 'CharField(label="Title")', 'CharField(label=_("Title"))'),
        (in_python, "from x import gettext as _\none, _ = pair", "from x import gettext as _\none, _other = pair"),
        (in_script, 'say("Not saved yet")', "say(form.dataset.notSaved)"),
    ],
)
def test_the_reading_tells_unmarked_text_from_marked(check, unmarked, marked):
    assert list(check(unmarked))
    assert not list(check(marked))


def in_wide_letters(text):
    return re.sub(rf"{KEPT}|([A-Za-z])", lambda found: chr(ord(found[1]) + 0xFEE0) if found[1] else found[0], text)


def translated(entry):
    one, many = entry.groups()
    source = entry[0].partition("\nmsgstr")[0]
    if many:
        return f'{source}\nmsgstr[0] "{in_wide_letters(one)}"\nmsgstr[1] "{in_wide_letters(many)}"'
    return f'{source}\nmsgstr "{in_wide_letters(one)}"'


def test_a_site_in_another_language_shows_no_english(tmp_path):
    program("xgettext", "gettext")
    extract, compile_ = (shlex.split(line)[1:] for line in documented(r"\.\./fairmark manage \w+messages"))
    (tmp_path / "locale").mkdir()
    settings = {"FAIRMARK_TRANSLATIONS": str(tmp_path / "locale"), "FAIRMARK_DATA_DIR": str(tmp_path / "data")}
    environment, fairmark = os.environ | settings, Path(sys.executable).with_name("fairmark")
    environment.pop("DJANGO_SETTINGS_MODULE", None)

    extracted = subprocess.run([fairmark, *extract], cwd=PACKAGE, env=environment, capture_output=True, text=True)
    assert (extracted.returncode, extracted.stderr, "warning" in extracted.stdout) == (0, "", False), extracted.stdout
    catalogue = tmp_path / "locale/de/LC_MESSAGES/django.po"
    unwrapped = catalogue.read_text().replace('"\n"', "").replace("#, fuzzy\n", "")
    catalogue.write_text(ENTRY.sub(translated, unwrapped))
    subprocess.run([fairmark, *compile_], cwd=tmp_path, env=environment, check=True)

    # In a process of its own, since the language is read once, at the start. German writes 1,5 for 1.5.
    pages = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "--tb=short",
        "--show-capture=no",
        "-p",
        "fairmark.language",
        "tests/app/in_translation.py",
    ]
    shown = subprocess.run(pages, cwd=CHECKOUT, env=environment | {"FAIRMARK_LANGUAGE": "de"}, capture_output=True)
    assert shown.returncode == 0, shown.stdout.decode()
