"""Delete an account's sessions, which hold the name, email and ids that the provider gave."""

from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session

from fairmark.accounts.models import User
from fairmark.sso.middleware import CLAIMS_SESSION_KEY


def delete_user_sessions(user: User) -> None:
    """Includes expired sessions and those awaiting a second factor. No column holds the user, so each is decoded."""
    store = SessionStore()
    session_keys = []
    for session_key, encoded in Session.objects.values_list("session_key", "session_data").iterator():
        data = store.decode(encoded)
        if data.get(SESSION_KEY) == str(user.pk) or data.get(CLAIMS_SESSION_KEY, {}).get("user") == user.pk:
            session_keys.append(session_key)
    Session.objects.filter(session_key__in=session_keys).delete()
