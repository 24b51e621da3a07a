"""A line to a server on this machine, which can be cut without touching the server."""

import select
import socket
import socketserver
import threading
from contextlib import suppress


class Line(socketserver.ThreadingTCPServer):
    """While `is_cut`, it hangs up on new connections, and on open ones at their next byte in either direction."""

    daemon_threads, request_queue_size = True, 64

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.target, self.port, self.is_cut = target, self.server_address[1], False

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.target)) as far:
            other = {self.request: far, far: self.request}
            while True:
                for end in select.select(list(other), [], [])[0]:
                    if not (data := end.recv(65536)) or self.server.is_cut:
                        return
                    other[end].sendall(data)
