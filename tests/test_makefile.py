"""`make run` in a checkout whose .venv was created by an older Python."""

import shutil
import subprocess
import sys

import pytest

from tests.manual import CHECKOUT


@pytest.fixture
def checkout(tmp_path):
    shutil.copy(CHECKOUT / "Makefile", tmp_path)
    # In order of modification time, so that the old installation looks up to date.
    for name in ("pyproject.toml", "requirements/base.txt", "data/secret-key", ".venv/bin/pip", ".venv/base.installed"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("old")
    return tmp_path


def run_make(checkout, *arguments):
    return subprocess.run(["make", "--no-print-directory", *arguments], cwd=checkout, capture_output=True, text=True)


def test_old_environment_is_rebuilt_once_and_the_data_is_kept(checkout):
    planned = run_make(checkout, "--dry-run", "run").stdout
    assert planned.index("venv --clear") < planned.index("requirements/base.txt") < planned.index("fairmark serve")

    assert run_make(checkout, f"PYTHON={sys.executable}", ".venv/python3.15.created").returncode == 0
    assert not (checkout / ".venv/base.installed").exists()
    assert "Python 3.1" in subprocess.check_output([checkout / ".venv/bin/python", "--version"], text=True)
    assert (checkout / "data/secret-key").read_text() == "old"
    assert "venv --clear" not in run_make(checkout, "--dry-run", "run").stdout


def test_older_python_is_refused_before_the_environment_is_touched(checkout):
    (checkout / "old_python.py").write_text("import sys\nsys.version_info = (3, 14, 0)\nexec(sys.argv[2])\n")
    result = run_make(checkout, f"PYTHON={sys.executable} old_python.py", "run")
    assert result.returncode != 0
    assert "needs Python 3.15 or later" in result.stderr
    assert (checkout / ".venv/base.installed").read_text() == "old"
