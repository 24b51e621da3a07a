from concurrent.futures import ThreadPoolExecutor

from django.contrib.auth.hashers import Argon2PasswordHasher

# A thread keeps the memory of its last hash. When a lecture hall signs in, every thread of the server would.
_hashing = ThreadPoolExecutor(2, "hashing")


class Argon2Hasher(Argon2PasswordHasher):
    """OWASP's figures for Argon2id. Django's take 100 MB a hash."""

    memory_cost = 19 * 1024
    time_cost = 2
    parallelism = 1

    def encode(self, password: str, salt: str) -> str:
        return _hashing.submit(super().encode, password, salt).result()

    def verify(self, password: str, encoded: str) -> bool:
        return _hashing.submit(super().verify, password, encoded).result()
