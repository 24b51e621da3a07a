"""docker-compose.yml's own commands, settings and health checks, on local services. No image is built."""

import os
import re
import shutil
import subprocess
from contextlib import ExitStack

import pytest
import yaml

from tests.manual import CHECKOUT, documented
from tests.services import Postgres, Redis, free_port, program, sql, wait_for
from tests.system.server import FAIRMARK, Server

# Stands in for Docker: a container is a process on this machine, and its files are this machine's.
DOCKER = """
docker() {
  case "$2" in
    exec) "${@:4}" ;;
    cp) cp "${3#*:}" "$4" ;;
    run) "${@:6}" ;;
    *) false ;;
  esac
}
"""


def config(folder, **changes):
    """With the .env that the page makes."""
    shutil.copy(CHECKOUT / "docker-compose.yml", folder)
    subprocess.run(["bash", "-ec", "\n".join(documented(r"umask |cat > \.env"))], cwd=folder, check=True)
    settings = dict(line.split("=", 1) for line in (folder / ".env").read_text().splitlines()) | changes
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
    command = [program("docker-compose", "docker-compose"), "config"]
    return subprocess.run(command, cwd=folder, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True)


@pytest.mark.parametrize("missing", ["FAIRMARK_URL", "FAIRMARK_SECRET_KEY", "POSTGRES_PASSWORD"])
def test_nothing_starts_with_a_default_secret(tmp_path, missing):
    refused = config(tmp_path, **{missing: ""})
    assert refused.returncode != 0
    assert "set it in .env" in refused.stderr


def test_image_is_built_from_files_that_exist_and_does_not_run_as_root():
    recipe, sent = (CHECKOUT / "Dockerfile").read_text(), (CHECKOUT / ".dockerignore").read_text().splitlines()
    sources = " ".join(re.findall(r"^COPY (?!--from)(.+) \S+$", recipe, re.MULTILINE)).split()
    assert sources
    assert all((CHECKOUT / source).exists() and f"!{source}" in sent for source in sources)
    assert re.findall(r"^USER (\S+)", recipe, re.MULTILINE) == ["10001"]


def test_commands_of_the_compose_file_make_a_healthy_site_that_can_be_restored(tmp_path):
    read = config(tmp_path, FAIRMARK_WEB_PROCESSES="1")
    assert read.returncode == 0, read.stderr
    services = yaml.safe_load(read.stdout)["services"]
    with Postgres() as postgres, Redis() as redis, ExitStack() as running:
        sql(postgres.url, f"CREATE DATABASE {services['postgres']['environment']['POSTGRES_USER']}")
        local = {
            "postgres:5432": f"127.0.0.1:{postgres.port}",
            "redis:6379": f"127.0.0.1:{redis.port}",
            "5432": str(postgres.port),
            "6379": str(redis.port),
            "8000": str(free_port()),
            "0.0.0.0": "127.0.0.1",
            "/data": str(tmp_path / "volume"),
            "/tmp/site.zip": str(tmp_path / "inside.zip"),
        }

        def here(text):
            return re.sub("|".join(map(re.escape, local)), lambda found: local[found[0]], str(text))

        path = os.pathsep.join([str(FAIRMARK.parent), str(postgres.server.parent), os.environ["PATH"]])
        containers = {}
        for name, service in services.items():
            settings = {key: here(value) for key, value in service.get("environment", {}).items()}
            containers[name] = Server(tmp_path / name, PATH=path, no_proxy="127.0.0.1", **settings)

        def is_healthy(name):
            _, *command = map(here, services[name]["healthcheck"]["test"])
            return subprocess.run(command, env=containers[name].environment, capture_output=True).returncode == 0

        def run(command):
            assert set(re.findall(r"(?:exec|cp|run --rm -T) (\w+)", command)) == {"web"}
            subprocess.run(["bash", "-ec", DOCKER + here(command)], cwd=tmp_path, env=web.environment, check=True)

        web = containers["web"]
        start, logs, back_up, stop, restore, start_again = documented("docker ")
        for command in (start, start_again):  # either runs each service's command, as follows
            assert re.fullmatch("docker compose up( --build)? --detach", command)
        for name in ("web", "worker", "scheduler"):
            executable, *arguments = map(here, services[name]["command"])
            assert executable == "fairmark"
            running.enter_context(containers[name]).launch(*arguments)
        web.await_web()
        wait_for(lambda: not web.failing())
        assert all(map(is_healthy, services))
        assert "https://grades.uni.example/setup/" in containers[logs.removeprefix("docker compose logs ")].printed
        run(back_up)

        containers["worker"].stop()
        assert not is_healthy("worker")
        assert web.failing() == {"worker", "grader"}

        for name in stop.removeprefix("docker compose stop ").split():
            containers[name].stop()
        run(restore)
