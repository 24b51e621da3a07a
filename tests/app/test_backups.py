import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner
from django.apps import apps
from django.db import connection
from django.utils import timezone

from fairmark.accounts.models import User
from fairmark.cli import main
from fairmark.courses.schedule import Phase
from fairmark.operations.backups import saving
from fairmark.operations.pulses import pulses_beat
from fairmark.operations.storage_marker import initialize_storage
from fairmark.submissions.models import DraftUpload, File
from tests.app.cohort import make_user, upload
from tests.app.test_every_route import build_world
from tests.app.uploading import SubmissionPage, build_reference

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def uploads(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "uploads"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "site.zip"


@pytest.fixture
def cohort(make_cohort):
    cohort = make_cohort(2)
    cohort.submit(cohort.students[0], "Proof", upload("proof.txt"))
    return cohort


@pytest.fixture
def everything(settings):
    def read():
        tables = {
            model: list(model._base_manager.order_by("pk").values())
            for model in apps.get_models(include_auto_created=True)
        }
        files = {path: path.read_bytes() for path in settings.MEDIA_ROOT.rglob("*/*")}
        return tables, files

    return read


def fairmark(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def meanwhile(change):
    """Do it on another connection, as a request would."""

    def run():
        try:
            change()
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        pool.submit(run).result()


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["manifest.json"] = json.loads(members["manifest.json"])
    change(members)
    members["manifest.json"] = json.dumps(members["manifest.json"])
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


@pytest.mark.slow
def test_restore_brings_back_every_row_and_file_and_nothing_newer(make_cohort, everything, path, clock):
    clock.shift(0.123456)
    build_world(make_cohort, Phase.PUBLISHED)
    gone = make_user("Erased Person").pk
    User.objects.filter(pk=gone).delete()
    before = everything()
    assert fairmark("backup", path).exit_code == 0
    assert path.stat().st_mode & 0o777 == 0o600

    later = make_cohort(1)
    later.submit(later.students[0], "Later", upload("later.txt"))
    next(iter(before[1])).write_bytes(b"rotten")
    assert fairmark("restore", "--overwrite", path).exit_code == 0
    assert everything() == before
    assert make_user("New Person").pk == gone + 1


@pytest.mark.slow
def test_backup_shows_one_moment_and_holds_up_no_writer(cohort, path, monkeypatch):
    lines_of = saving.lines_of

    def after_a_write(table):
        yield from lines_of(table)
        meanwhile(lambda: cohort.enrol("Late Comer"))

    monkeypatch.setattr(saving, "lines_of", after_a_write)
    assert fairmark("backup", path).exit_code == 0
    assert User.objects.filter(name="Late Comer").count() > 20
    with zipfile.ZipFile(path) as archive:
        assert not any(b"Late Comer" in archive.read(name) for name in archive.namelist())


def test_file_erased_during_a_backup_leaves_no_row_behind(cohort, path, monkeypatch):
    write_file, name = saving._write_file, File.objects.get().content.name

    def after_erasure(*arguments):
        for file in File.objects.all():
            file.delete()
            file.copy.delete()
            file.content.delete(save=False)
        return write_file(*arguments)

    monkeypatch.setattr(saving, "_write_file", after_erasure)
    assert fairmark("backup", path).exit_code == 0
    with zipfile.ZipFile(path) as archive:
        assert not any(name.encode() in archive.read(member) for member in archive.namelist())


def test_backup_holds_draft_files_and_is_not_restarted_by_uploads(cohort, path, monkeypatch):
    page, content = SubmissionPage(cohort, cohort.students[1]), bytes(100_000)
    page.upload_file("draft.txt", b"Draft")
    reference, write_file = build_reference("large.bin", content), saving._write_file
    page.start_upload(reference)
    page.send_chunk(reference, content)

    def write_file_after_upload(*arguments):
        page.finish_upload(reference, content)  # deletes the chunk that the snapshot names
        return write_file(*arguments)

    monkeypatch.setattr(saving, "_write_file", write_file_after_upload)
    monkeypatch.setattr(saving, "ATTEMPTS", 1)
    assert fairmark("backup", path).exit_code == 0
    with zipfile.ZipFile(path) as archive:
        assert archive.read(f"files/{DraftUpload.objects.get(name='draft.txt').content.name}") == b"Draft"


def test_lost_file_is_reported_and_the_rest_is_saved(cohort, path):
    initialize_storage()
    File.objects.get().content.delete(save=False)
    result = fairmark("backup", path)
    assert result.exit_code == 1
    assert "lacks 1 of the files" in result.stderr
    assert zipfile.ZipFile(path).testzip() is None


def test_backup_replaces_only_a_backup_and_only_with_a_whole_one(cohort, path, monkeypatch):
    path.write_text("A thesis")
    assert "is not a backup" in fairmark("backup", path).stderr
    assert path.read_text() == "A thesis"
    path.unlink()
    assert fairmark("backup", path).exit_code == fairmark("backup", path).exit_code == 0

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    whole = path.read_bytes()
    monkeypatch.setattr(saving, "_write_file", full_disk)
    assert "No space left" in fairmark("backup", path).stderr
    assert path.read_bytes() == whole
    assert {each.name for each in path.parent.iterdir()} == {"site.zip", "uploads"}


@pytest.mark.slow
def test_what_cannot_be_restored_is_refused_and_changes_nothing(cohort, path, everything):
    fairmark("backup", path)
    whole = path.read_bytes()
    File.objects.get().content.delete(save=False)  # so that a restore which got that far would add a file
    make_user("Newer Person")
    before = everything()

    def manifest(change):
        return lambda: rewrite(path, lambda members: change(members["manifest.json"]))

    def stray(members):
        members["keys/../secret-key"] = "elsewhere"
        members["manifest.json"]["members"] += 1

    for spoil, cause in [
        (lambda: path.write_bytes(b""), "not a Fairmark backup"),
        (lambda: zipfile.ZipFile(path, "w").close(), "not a Fairmark backup"),
        (lambda: path.write_bytes(whole[: len(whole) // 2]), "not written to its end"),
        (lambda: path.write_bytes(whole.replace(b"An invented essay", b"An invented essaY")), "damaged"),
        (lambda: rewrite(path, lambda members: members.pop("tables/accounts_user.jsonl")), "damaged"),
        (lambda: rewrite(path, stray), "damaged"),
        (manifest(lambda it: it.update(format=2)), "later release"),
        (manifest(lambda it: it["migrations"].append(["courses", "9999_future"])), "later release"),
        (manifest(lambda it: it["tables"]["accounts_user"]["columns"].pop()), "other tables"),
        (lambda: rewrite(path, lambda members: members.update({"tables/accounts_user.jsonl": b""})), "refuses a row"),
    ]:
        path.write_bytes(whole)
        spoil()
        result = fairmark("restore", "--overwrite", path)
        assert (result.exit_code, cause in result.stderr) == (1, True), result.stderr
        assert everything() == before

    path.write_bytes(whole)
    assert "--overwrite" in fairmark("restore", path).stderr
    assert everything() == before
    pulses_beat(["web"], now=timezone.now())
    assert "Stop it first" in fairmark("restore", "--overwrite", path).stderr
    assert User.objects.filter(name="Newer Person").exists()
