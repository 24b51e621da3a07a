"""The embedded broker: kombu's folder of messages."""

import os
import time
import uuid
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps, loads


class Channel(filesystem.Channel):
    def _put(self, queue: str, payload: Any, **kwargs: Any) -> None:  # type: ignore[override]
        # kombu writes in place, and a worker that polls in that instant reads an empty message and stops.
        draft = Path(self.data_folder_out, f"{time.time_ns()}_{uuid.uuid4()}.draft")
        try:
            draft.write_text(dumps(payload))
            draft.rename(draft.with_suffix(f".{queue}.msg"))
        finally:
            draft.unlink(missing_ok=True)

    def _get(self, queue: str) -> Any:  # type: ignore[override]
        # kombu moves the message to the temporary directory, which fails when that is full.
        for name in sorted(os.listdir(self.data_folder_in)):  # noqa: PTH208
            if name.endswith(f".{queue}.msg"):
                path = Path(self.data_folder_in, name)
                with suppress(FileNotFoundError):  # only the consumer whose unlink succeeds gets the message
                    text = path.read_text()
                    path.unlink()
                    return loads(text)
        raise Empty


class Transport(filesystem.Transport):
    Channel = Channel
