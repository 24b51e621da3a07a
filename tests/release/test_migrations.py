import pytest

from tests.release.deployment import list_releases
from tests.release.migration_operations import describe_migrations


@pytest.mark.parametrize("release", list_releases(), ids=lambda release: release.directory.name)
def test_released_migrations_keep_their_names_and_operations(release):
    released, current = release.read_json("migrations.json"), describe_migrations()
    assert {name: current.get(name) for name in released} == released
