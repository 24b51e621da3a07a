"""Finding and ordering text whatever its case and accents, in the same way on both databases."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from typing import Any

from django.db.backends.signals import connection_created
from django.db.models import F, Func, Q, TextField, Value
from django.db.models.functions import Concat
from django.db.models.lookups import Contains
from django.dispatch import receiver

_ACCENTS = re.compile("[\u0300-\u036f]")
_ODD, _PLAIN = "ıłøđς", "ilodσ"  # letters that Unicode does not take apart, and what people type for them
_TO_PLAIN = str.maketrans(_ODD, _PLAIN)


def folded(text: str) -> str:
    """The text without case and accents."""
    if text.isascii():
        return text.lower()
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold().translate(_TO_PLAIN)


class Folded(Func):
    """`folded` in a query. SQLite's own functions know the case of ASCII letters only, and put É after Z."""

    function = "folded"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        if not _knows_unicode(connection):
            return self.as_sql(compiler, connection, function="lower")
        bare = f"regexp_replace(normalize(%(expressions)s, NFKD), '{_ACCENTS.pattern}', '', 'g')"
        lower = f'lower({bare} COLLATE "und-x-icu")'  # the database's own locale may know ASCII only
        template = f"replace(translate({lower}, '{_ODD}', '{_PLAIN}'), 'ß', 'ss')"
        return self.as_sql(compiler, connection, template=template)


@cache
def _knows_unicode(connection: Any) -> bool:
    """A server that was set up with no locale stores bare bytes, and one can be built without ICU."""
    with connection.cursor() as cursor:
        cursor.execute("""SELECT getdatabaseencoding() = 'UTF8' AND to_regcollation('"und-x-icu"') IS NOT NULL""")
        return bool(cursor.fetchone()[0])


# The admin imports this module as Django starts, which is before the first connection.
@receiver(connection_created)
def _teach_sqlite(connection: Any, **signal: Any) -> None:
    if connection.vendor == "sqlite":
        connection.connection.create_function("folded", 1, lambda text: text and folded(text), deterministic=True)


def having_words(words: Iterable[str], *fields: str) -> Q:
    """Matches the rows that have every word in one of the fields."""
    spaced = [part for field in fields for part in (F(field), Value(" "))]
    text = Folded(Concat(*spaced, output_field=TextField()))
    return Q(*(Contains(text, Folded(Value(word))) for word in words))
