import subprocess

import click
import pytest

from fairmark.config.supervisor import MAX_QUICK_DEATHS, Child


def die_again_and_again(script):
    child = Child("worker", lambda: subprocess.Popen(["sh", "-c", script], start_new_session=True))
    started = {child.process}
    for _ in range(MAX_QUICK_DEATHS):
        child.process.wait()
        child.revive()
        started.add(child.process)
    child.process.wait()
    return len(started)


def test_a_process_that_is_killed_is_always_started_again():
    assert die_again_and_again("kill -9 $$") == MAX_QUICK_DEATHS + 1


def test_one_that_fails_by_itself_at_every_start_stops_the_server():
    with pytest.raises(click.ClickException, match="stops as soon as it starts"):
        die_again_and_again("exit 1")
