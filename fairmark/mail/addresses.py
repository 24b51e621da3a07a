from django.core.exceptions import ValidationError
from django.core.validators import validate_email


def is_address(text: str) -> bool:
    mailbox, _, domain = text.rpartition("@")
    try:
        validate_email(text)
        sent_to = domain.encode("idna").decode("ascii" if domain.isascii() else "idna")
    except ValidationError, UnicodeError:
        return False
    # Mail software decodes =?…?= into other text, and trips over quoted names and letters that only resemble ASCII.
    # It would send mail for straße.example to strasse.example, which may be someone else's.
    return "=?" not in text and '"' not in text and mailbox.isascii() and sent_to.lower() == domain.lower()
