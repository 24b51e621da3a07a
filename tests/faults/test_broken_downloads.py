import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from fairmark.common.outages import StorageFailure
from fairmark.common.s3 import Bucket


class BreakingOff(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(200)
        self.send_header("Content-Length", "100")
        self.send_header("ETag", '"invented"')
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(b"The first half")


def test_download_that_keeps_breaking_off_is_an_outage(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    with HTTPServer(("127.0.0.1", 0), BreakingOff) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        account = {"access_key": "invented", "secret_key": "invented", "region_name": "us-east-1"}
        bucket = Bucket(bucket_name="coursework", endpoint_url=f"http://127.0.0.1:{server.server_port}", **account)
        with pytest.raises(StorageFailure):
            bucket.open("essay")
        server.shutdown()
