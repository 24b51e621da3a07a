"""A deprecated call from Fairmark's own code is an error in the tests, and in every process that they start."""

import subprocess
import sys

import pytest

# Runs as if it were a module of the package. Django deprecates the default `algorithm`.
DEPRECATED_CALL = """
from django.utils.crypto import salted_hmac
exec("salted_hmac('salt', 'value', secret='key')", {"__name__": "fairmark.example", "salted_hmac": salted_hmac})
"""


def test_deprecated_call_raises_in_a_test():
    with pytest.raises((DeprecationWarning, PendingDeprecationWarning)):
        exec(DEPRECATED_CALL, {})


def test_deprecated_call_raises_in_a_subprocess():
    result = subprocess.run([sys.executable, "-c", DEPRECATED_CALL], capture_output=True, text=True)
    assert (result.returncode, "RemovedInDjango" in result.stderr) == (1, True)
