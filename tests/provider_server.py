"""Serves oidc-provider-mock. Usage: .venv/oidc-provider/bin/python provider_server.py PORT

Each request runs at the Unix time in its X-Test-Time header, so that tokens follow the clock of the test process.
"""

import sys

import oidc_provider_mock
import time_machine
from werkzeug.serving import make_server

app = oidc_provider_mock.app(require_client_registration=True, require_nonce=True)


def handle_request(environ, start_response):
    with time_machine.travel(float(environ["HTTP_X_TEST_TIME"]), tick=False):
        return app(environ, start_response)


# Single-threaded, because time_machine patches the whole process.
make_server("127.0.0.1", int(sys.argv[1]), handle_request).serve_forever()
