"""A real SMTP server on loopback, which can be told to misbehave."""

import asyncio
import threading
from email import message_from_bytes, policy

from aiosmtpd.smtp import SMTP

HANG_UP = object()


class Mailbox:
    def __init__(self, **options):
        self.received, self.peers = [], set()
        self.answers = {}  # by step and address, such as ("RCPT", "ada@uni.example"): replies to give, each once
        self.per_connection = None
        self.loop = asyncio.new_event_loop()
        self.thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self.options = {"hostname": "mailbox.example", "loop": self.loop, **options}

    def __enter__(self):
        self.thread.start()
        listening = self.loop.create_server(lambda: SMTP(self, **self.options), "127.0.0.1", 0)
        self.server = asyncio.run_coroutine_threadsafe(listening, self.loop).result()
        self.port = self.server.sockets[0].getsockname()[1]
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._close(), self.loop).result()
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()
        self.loop.close()

    def take(self):
        """What has come since the last call."""
        taken, self.received = self.received, []
        return taken

    async def handle_MAIL(self, server, session, envelope, address, options):
        self.peers.add(session)
        session.count = getattr(session, "count", 0) + 1
        if self.per_connection and session.count > self.per_connection:
            return "421 Too many messages on this connection"
        envelope.mail_from = address
        return self._answer(server, "MAIL", None) or "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        if answer := self._answer(server, "RCPT", address):
            return answer
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        (address,) = envelope.rcpt_tos
        answer = self._answer(server, "DATA", address) or "250 OK"
        if answer.startswith("250"):
            mail = message_from_bytes(envelope.content, policy=policy.default)
            mail.to, mail.text, mail.raw = address, mail.get_content(), envelope.content.decode()
            mail.sender = envelope.mail_from
            self.received.append(mail)
        return answer

    def _answer(self, server, step, address):
        answers = self.answers.get((step, address))
        answer = answers.pop(0) if answers else None
        if answer is HANG_UP:
            server.transport.abort()
            return "250 Never heard"
        return answer

    async def _close(self):
        self.server.close()
        for task in asyncio.all_tasks() - {asyncio.current_task()}:
            task.cancel()
        await asyncio.sleep(0)
