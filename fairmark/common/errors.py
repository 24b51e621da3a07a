class Refused(Exception):
    """A service will not do this now. The message is for the user, and says why."""

    def __init__(self, message: str, *, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class Invalid(Refused):
    """What was sent is at fault, not the moment at which it came."""
