"""Runs Open edX's LTI consumer as a test service. It is under the AGPL, so the tests never import it."""

import json
import urllib.request
from pathlib import Path

from tests.environments import get_executable
from tests.services import Service


class OpenEdx(Service):
    """It is at localhost and Fairmark at 127.0.0.1, which to a browser are two sites."""

    def __init__(self, tool_url):
        self.tool_url = tool_url

    def prepare(self):
        self.url = f"http://localhost:{self.port}"

    def command(self):
        return [get_executable("open-edx"), Path(__file__).with_name("host.py"), str(self.port), self.tool_url]

    def answers(self):
        try:
            return self.read("ids")
        except OSError:
            return False

    def read(self, what):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"{self.url}/{what}/", timeout=60) as response:
            return json.load(response)

    def registration(self):
        ids, api = self.read("ids"), f"{self.url}/api/lti_consumer/v1"
        return {
            "name": "Open edX",
            "hosts": self.url,
            "issuer": self.url,
            "client_id": ids["client"],
            "deployment_ids": "1",
            "login_url": f"{api}/launch/",
            "token_url": f"{api}/token/{ids['passport']}",
            "keys_url": f"{api}/public_keysets/{ids['passport']}",
        }
