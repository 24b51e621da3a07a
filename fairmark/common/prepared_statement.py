"""Server-side prepared statements, because PostgreSQL takes longer to plan a short query than to execute it."""

from collections.abc import Callable, Sequence
from itertools import compress, count
from typing import Any
from uuid import uuid4
from weakref import WeakSet

from psycopg2.extensions import AsIs


class PreparedStatement:
    """An execute wrapper that replaces its SQL with EXECUTE, preceded by PREPARE once on each connection."""

    def __init__(self, sql: str, parameters: Sequence[object], variable_type: type) -> None:
        """Parameters that are not of `variable_type` become literals, so that the plan can use a partial index."""
        name, numbers = f"fairmark_{uuid4().hex}", count(1)
        self.is_variable = [isinstance(one, variable_type) for one in parameters]
        literals = [AsIs(f"${next(numbers)}") if isinstance(one, variable_type) else one for one in parameters]
        self.prepare_arguments = f"PREPARE {name} AS {sql}", literals
        self.execute_sql = f"EXECUTE {name}({', '.join(['%s'] * sum(self.is_variable))})".removesuffix("()")
        self.prepared_connections: WeakSet[Any] = WeakSet()

    def __call__(self, execute: Callable[..., Any], sql: str, parameters: Any, many: bool, context: Any) -> Any:
        connection = context["connection"].connection
        if connection not in self.prepared_connections:  # PREPARE lasts until disconnection, even after a rollback
            execute(*self.prepare_arguments, many, context)
            self.prepared_connections.add(connection)
        return execute(self.execute_sql, list(compress(parameters, self.is_variable)), many, context)
