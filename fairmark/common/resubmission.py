"""A POST that was not processed, as `components/try_again.html` offers it again. Nothing is stored on the server."""

import base64
import json
import zlib
from dataclasses import asdict, dataclass
from typing import Any, Self

from cryptography.fernet import Fernet, InvalidToken
from django.http import HttpRequest
from django.utils.crypto import salted_hmac

from fairmark.common.http import REFERER_FIELD

MIN_DISPLAYED_LENGTH = 80  # characters; a shorter value is a choice, a token or quickly typed again


@dataclass(frozen=True)
class Resubmission:
    fields: dict[str, list[str]]
    file_names: dict[str, list[str]]  # by field name; a page cannot hold the files' content

    @classmethod
    def from_request(cls, request: HttpRequest) -> Self:
        """Passwords, secrets and one-time codes are omitted, so the view asks for them again."""
        fields = {name: values for name, values in request.POST.lists() if not _is_credential(name)}
        if referer := request.headers.get("Referer"):
            fields.setdefault(REFERER_FIELD, [referer])
        return cls(fields, {name: [str(file.name) for file in request.FILES.getlist(name)] for name in request.FILES})

    def encrypt(self, owner_id: int, path: str) -> str:
        return _create_cipher(owner_id, path).encrypt(zlib.compress(json.dumps(asdict(self)).encode())).decode()

    @classmethod
    def decrypt(cls, ciphertext: str, owner_id: int, path: str) -> Self | None:
        """None unless `ciphertext` was encrypted for the same `owner_id` and `path`."""
        try:
            plaintext = _create_cipher(owner_id, path).decrypt(ciphertext.encode())
        except InvalidToken:
            return None
        return cls(**json.loads(zlib.decompress(plaintext)))

    def get_template_context(self) -> dict[str, Any]:
        fields = [(name, value) for name, values in self.fields.items() for value in values]
        texts = [
            value
            for _name, value in fields
            if len(value) >= MIN_DISPLAYED_LENGTH and " " in value and value[0] not in "[{"
        ]
        return {"fields": fields, "texts": texts, "files": list(self.file_names.items())}


def get_retry_context(request: HttpRequest) -> dict[str, Any]:
    """For the 429, 500 and 503 pages. The form keeps its own CSRF token, so a forged one gains nothing."""
    if not request.POST or any("password" in name for name in request.POST):
        return {}
    return Resubmission.from_request(request).get_template_context()


def _is_credential(field_name: str) -> bool:
    return "password" in field_name or "secret" in field_name or field_name == "code"


def _create_cipher(owner_id: int, path: str) -> Fernet:
    key = salted_hmac("resubmission", f"{owner_id} {path}", algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))
