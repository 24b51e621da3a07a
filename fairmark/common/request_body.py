"""Reading a request's body before its view runs, so that no view acts on part of one."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile, UploadedFile
from django.core.files.uploadhandler import MemoryFileUploadHandler, TemporaryFileUploadHandler
from django.http import HttpRequest
from django.http.multipartparser import MultiPartParserError

from fairmark.common.outages import StorageFailure

MULTIPART = "multipart/form-data"


class IncompleteBodyError(MultiPartParserError):
    """Django and Django REST Framework both answer its base class with HTTP 400."""


class VerifiedStream:
    """Raises `IncompleteBodyError` at the end of a body that is shorter than `length` or lacks `terminator`."""

    def __init__(self, stream: IO[bytes], *, length: int, terminator: bytes) -> None:
        self._stream, self._remaining_bytes, self._terminator = stream, length, terminator
        self._is_terminated, self._overlap = not terminator, b""

    def read(self, size: int | None = -1, /) -> bytes:
        size = -1 if size is None else size
        data = self._stream.read(size)
        self._record_data(data, is_end=size < 0 or (size > 0 and not data))
        return data

    def readline(self, size: int = -1, /) -> bytes:
        data = self._stream.readline(size)
        self._record_data(data, is_end=size != 0 and not data)
        return data

    def seekable(self) -> bool:
        return False

    def close(self) -> None:
        self._stream.close()

    def require_complete(self) -> None:
        if self._remaining_bytes > 0:
            raise IncompleteBodyError(f"The body is {self._remaining_bytes} bytes shorter than Content-Length.")
        if not self._is_terminated:
            raise IncompleteBodyError("The multipart body has no closing boundary.")

    def _record_data(self, data: bytes, *, is_end: bool) -> None:
        self._remaining_bytes -= len(data)
        if not self._is_terminated:
            window = self._overlap + data
            self._is_terminated, self._overlap = self._terminator in window, window[-len(self._terminator) :]
        if is_end:
            self.require_complete()


class DeferredErrorUploadHandler(TemporaryFileUploadHandler):
    """Keeps a write error in `error` and lets parsing continue, so that the 503 page has the form's text."""

    error: OSError | None = None

    def new_file(self, *args: Any, **kwargs: Any) -> None:
        with self._defer_error():
            super().new_file(*args, **kwargs)

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        if not self.error:
            with self._defer_error():
                super().receive_data_chunk(raw_data, start)

    def file_complete(self, file_size: int) -> UploadedFile[Any] | None:
        if not self.error:
            with self._defer_error():
                return super().file_complete(file_size)
        return SimpleUploadedFile(self.file_name or "file", b"")

    @contextmanager
    def _defer_error(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.error = error
            if file := getattr(self, "file", None):
                with suppress(OSError):  # closing flushes, which fails again
                    file.close()


def get_content_length(request: HttpRequest) -> int:
    header = request.META.get("CONTENT_LENGTH") or ""
    return int(header) if header.isdecimal() else 0


def load_body(request: Any) -> None:
    """Read and verify the body. One that only its view parses, such as a multipart PUT, is verified as it is read."""
    length, is_multipart = get_content_length(request), request.content_type == MULTIPART
    if "HTTP_TRANSFER_ENCODING" in request.META:  # waitress removes it once the last chunk has arrived
        raise IncompleteBodyError("The server did not decode the chunked body.")
    if not length and request.method != "POST":
        return
    terminator = f"--{request.content_params.get('boundary', '')}--".encode(errors="replace") if is_multipart else b""
    stream = request._stream = VerifiedStream(request._stream, length=length, terminator=terminator)
    if is_multipart and request.method == "POST":
        disk_handler = DeferredErrorUploadHandler(request)
        request.upload_handlers = [MemoryFileUploadHandler(request), disk_handler]
        _fields = request.POST
        stream.require_complete()
        if disk_handler.error:
            raise StorageFailure("Cannot write an upload to the temporary directory.") from disk_handler.error
    elif request.method == "POST" or (not is_multipart and length <= settings.DATA_UPLOAD_MAX_MEMORY_SIZE):
        _body = request.body
        stream.require_complete()
