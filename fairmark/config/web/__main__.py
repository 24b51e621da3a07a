"""`python -m fairmark.config.web FD` serves the site on the listening socket that it inherited as FD."""

import signal
import socket
import sys

from fairmark.config.web.server import WebServer
from fairmark.config.wsgi import application

listener = socket.socket(fileno=int(sys.argv[1]))
listener.set_inheritable(False)
server = WebServer(application, listener)
signal.signal(signal.SIGTERM, lambda *_: server.request_stop())
server.run()
