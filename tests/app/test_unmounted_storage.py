"""A share that is not mounted leaves an empty directory in its place."""

import pytest
from click.testing import CliRunner
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from fairmark.cli import main
from fairmark.common import mounts
from fairmark.common.outages import StorageFailure
from fairmark.operations.orphans import orphans
from fairmark.operations.pulses import own_set_up
from fairmark.operations.storage_marker import initialize_storage
from fairmark.submissions.models import File, Version
from tests.app.cohort import browser, upload


class Share:
    def __init__(self, mount_point):
        self.mount_point, self.content = mount_point, mount_point.with_name("unmounted")

    def unmount(self):
        self.mount_point.rename(self.content)
        self.mount_point.mkdir()

    def mount(self):
        self.mount_point.rmdir()  # fails if anything was written to the mount point
        self.content.rename(self.mount_point)


@pytest.fixture
def share(settings, tmp_path):
    settings.DATA_DIR, settings.MEDIA_ROOT = tmp_path, tmp_path / "share"
    return Share(settings.MEDIA_ROOT)


@pytest.fixture
def cohort(make_cohort, share):
    """Its file is stored without a marker, as release 0.1.0 did."""
    cohort = make_cohort(2)
    cohort.submit(cohort.students[0], "Proof", upload("proof.txt"))
    return cohort


def is_storage_ready():
    return Client().get("/readyz").json()["storage"]


def run_command(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize("was_mounted_at_upgrade", [True, False])
def test_unmounted_share_is_an_outage_until_it_is_mounted(cohort, share, was_mounted_at_upgrade):
    if was_mounted_at_upgrade:
        initialize_storage()
    share.unmount()
    initialize_storage()
    author, instructor = browser(cohort.students[1]), browser(cohort.instructor)
    author.raise_request_exception = instructor.raise_request_exception = False
    erased = cohort.students[0]

    assert author.post(cohort.url("submit"), {"uploads": upload("other.txt")}).status_code == 503
    erase_url = reverse("student-erase", args=[cohort.course.pk, erased.pk])
    assert instructor.post(erase_url, {"login": erased.login}).status_code == 503
    with pytest.raises(StorageFailure):
        orphans(now=timezone.now())
    assert (is_storage_ready(), own_set_up(), Version.objects.get().text) == (False, "", "Proof")

    share.mount()
    initialize_storage()
    assert is_storage_ready()
    assert File.objects.get().content.read() == b"An invented essay"


def test_site_without_uploads_notices_the_share_after_its_first_start(db, share):
    initialize_storage()
    assert is_storage_ready()
    share.unmount()
    initialize_storage()
    assert not is_storage_ready()


def test_first_start_refuses_a_mount_point_that_fstab_declares(db, share, tmp_path, monkeypatch):
    share.mount_point.mkdir()
    for table in ("DECLARED_MOUNTS", "ACTIVE_MOUNTS"):
        monkeypatch.setattr(mounts, table, tmp_path / table)
    entry = f"files.uni.example:/export {share.mount_point} nfs defaults 0 0\n"
    mounts.DECLARED_MOUNTS.write_text(entry)
    mounts.ACTIVE_MOUNTS.write_text(f"# {entry}")
    initialize_storage()
    with pytest.raises(StorageFailure):
        default_storage.save("essay", ContentFile(b"Proof"))
    mounts.ACTIVE_MOUNTS.write_text(entry)
    initialize_storage()
    assert is_storage_ready()


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_backup_fails_without_the_share_and_a_restore_fills_an_empty_directory(cohort, share, tmp_path):
    archive = tmp_path / "site.zip"
    assert run_command("backup", archive).exit_code == 0
    complete_backup = archive.read_bytes()
    share.unmount()
    result = run_command("backup", archive)
    assert (result.exit_code, "Mount its share" in result.stderr, archive.read_bytes()) == (1, True, complete_backup)
    assert run_command("restore", "--overwrite", archive).exit_code == 0
    assert is_storage_ready()
    assert File.objects.get().content.read() == b"An invented essay"
