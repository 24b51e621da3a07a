from contextlib import contextmanager

from django.db import connection


@contextmanager
def statements_sent():
    """Their SQL, without its values. Django's own capture shows only EXECUTE for a plan that PostgreSQL keeps."""
    statements = []

    def note(execute, sql, *more):
        statements.append(sql)
        return execute(sql, *more)

    with connection.execute_wrapper(note):
        yield statements
