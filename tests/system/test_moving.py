"""Backups from one set-up and release to another."""

import json
import zipfile

import pytest

from tests.services import S3, Postgres, Redis, new_database, sql
from tests.system.server import Server

SESSION = """
    from django.test import Client
    from fairmark.accounts.models import User
    client = Client()
    client.force_login(User.objects.get(login={login!r}))
    print(client.session.session_key)
"""
LATER_RELEASE = {
    "extended.py": 'INSTALLED_APPS += ["badges"]',
    "badges/__init__.py": "",
    "badges/migrations/__init__.py": "",
    "badges/migrations/0001_initial.py": """
        from django.db import migrations, models

        key = models.AutoField(primary_key=True)

        def award(apps, editor):
            for user in apps.get_model("accounts", "User").objects.all():
                apps.get_model("badges", "Badge").objects.create(to=user.name)

        class Migration(migrations.Migration):
            dependencies = [("accounts", "0001_initial")]
            operations = [
                migrations.CreateModel("Badge", [("id", key), ("to", models.TextField())]),
                migrations.RunPython(award),
            ]
    """,
}


def contents(path):
    with zipfile.ZipFile(path) as archive:
        return {
            name: sorted(json.dumps(json.loads(line), sort_keys=True) for line in archive.open(name))
            if name.startswith("tables/")
            else archive.read(name)
            for name in archive.namelist()
            if name != "manifest.json"
        }


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A site on SQLite, its demo course, the session of its first student, and its backup."""
    small = Server(tmp_path_factory.mktemp("small"))
    backup = small.folder / "site.zip"
    assert "no site here" in small.run("backup", backup).stderr
    demo = small.demo(6)
    session = small.shell(SESSION.format(login=demo["students"][0]["login"]))
    small.succeed("backup", backup)
    return small, demo, session, backup


def test_site_moves_to_postgresql_and_s3_and_back(saved, tmp_path):
    small, demo, session, first = saved
    student, assignment = demo["students"][0], f"assignments/{demo['assignments']['reviewing']}"
    second, third = tmp_path / "second.zip", tmp_path / "third.zip"
    with Postgres() as postgres, Redis() as redis, S3() as s3:
        with Server(tmp_path / "large", DATABASE_URL=postgres.url, REDIS_URL=redis.url, **s3.settings) as large:
            assert "secret key" not in large.succeed("restore", first).stderr
            large.succeed("backup", second)
            assert contents(second) == contents(first)
            stored = {item.key.removeprefix("site/") for item in s3.bucket.objects.all()}
            assert (
                {f"files/{name}" for name in stored} == {name for name in contents(first) if "files/" in name} != set()
            )

            assert student["name"] in large.start("--only=web").fetch("/", Cookie=f"sessionid={session}").decode()
            review = large.call(student, f"{assignment}/next-review/", {})
            large.call(student, f"reviews/{review['id']}/submit/", {"grade": 7.25, "comment": "Made on PostgreSQL"})
            large.succeed("backup", second)

        other = Server(tmp_path / "other", DATABASE_URL=new_database(postgres.url))
        sql(other.environment["DATABASE_URL"], "CREATE TABLE payroll (id int)")
        assert "not Fairmark's" in other.run("restore", "--overwrite", second).stderr

    small.environment["FAIRMARK_SECRET_KEY"] = "another"
    assert "another secret key" in small.succeed("restore", "--overwrite", second).stderr
    del small.environment["FAIRMARK_SECRET_KEY"]
    small.succeed("backup", third)
    assert contents(third) == contents(second)
    assert "Made on PostgreSQL" in str(contents(third)["tables/reviews_review.jsonl"])


def test_later_release_restores_and_upgrades_a_backup_of_today(saved, tmp_path):
    old, new = saved[-1], tmp_path / "new.zip"
    later = Server(tmp_path / "later").extend(LATER_RELEASE)
    later.succeed("restore", old)
    later.succeed("backup", new)
    assert len(contents(new)["tables/badges_badge.jsonl"]) == len(contents(old)["tables/accounts_user.jsonl"]) > 2

    gone_back = Server(tmp_path / "later")
    assert "later release" in gone_back.run("serve", "--port", "0").stderr
    gone_back.succeed("restore", "--overwrite", old)
    gone_back.succeed("backup", new)
    assert contents(new) == contents(old)
