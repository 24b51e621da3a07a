"""Stored files that a crash left without a row."""

import os
from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.utils import timezone

from fairmark.operations import orphans
from fairmark.submissions.models import storage_name
from tests.app.cohort import upload
from tests.engine.made_files import photo


@pytest.fixture
def stored(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "uploads"
    return lambda: {path for path in tmp_path.rglob("*") if path.is_file()}


def leave(name):
    return default_storage.path(default_storage.save(name, ContentFile(b"left behind")))


def age(paths, days):
    then = (timezone.now() - timedelta(days=days)).timestamp()
    for path in paths:
        os.utime(path, (then, then))


def test_old_orphans_go_on_request_and_everything_else_stays(make_cohort, stored):
    cohort = make_cohort(1)
    cohort.submit(cohort.students[0], "", upload("a.jpg", photo()))
    cohort.submit(cohort.students[0], "", upload("b.txt"))
    leave("ab/notes.txt")
    age(stored(), 8)
    age([leave(storage_name())], 0.9)
    before = stored()
    age([leave(storage_name()), leave(f"ab/.{'ab' * 16}.x_1.unfinished")], 8)

    call_command("orphans", "--delete")

    assert stored() == before and len(before) == 5


def test_work_that_this_database_does_not_know_is_reported_and_kept(make_cohort, stored, caplog, capsys):
    """As when an older backup was restored, or a trial copy of the site shares its storage."""
    cohort = make_cohort(1)
    orphans.sweep()  # before the folder exists
    assert not caplog.text
    cohort.submit(cohort.students[0], "", upload("a.txt"), upload("b.txt"))
    leave(unknown := storage_name())
    age(before := stored(), 400)

    orphans.sweep()
    call_command("orphans")

    assert stored() == before
    assert "no row names: 1." in caplog.text
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == [unknown]
