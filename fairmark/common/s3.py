"""Uploads in an S3 bucket, which behaves as `storage.Folder` does."""

from typing import Any

from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files import File
from s3transfer.exceptions import RetriesExceededError
from storages.backends.s3 import S3Storage

from fairmark.common.storage import as_storage_failure

_ERRORS = (Boto3Error, BotoCoreError, ClientError, RetriesExceededError)


class Bucket(S3Storage):  # type: ignore[misc]
    max_memory_size = 2 * 1024**2  # by default a whole download is held in memory
    client_config = Config(connect_timeout=3, read_timeout=15, retries={"mode": "standard", "total_max_attempts": 2})

    def _open(self, name: str, mode: str = "rb") -> File[Any]:
        with as_storage_failure(*_ERRORS):
            file: File[Any] = super()._open(name, mode)
            file.seek(0)  # fetches it now, so that a failure is an error page and not half a download
            return file

    def _save(self, name: str, content: File[Any]) -> str:
        with as_storage_failure(*_ERRORS):
            return str(super()._save(name, content))

    def delete(self, name: str) -> None:
        with as_storage_failure(*_ERRORS):
            super().delete(name)

    def exists(self, name: str) -> bool:
        with as_storage_failure(*_ERRORS):
            return bool(super().exists(name))

    def url(self, name: str | None) -> str:
        return ""  # a signed address would pass by the permission check
