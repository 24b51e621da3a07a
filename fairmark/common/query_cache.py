"""A cache of compiled SQL, because Django takes longer to compile a short query than the database takes to run it.

It calls Django's private compiler API, so it is only for the requests that every student repeats, and only where
`benchmarks.query_cache` shows a gain. Everything else uses plain querysets.

Decorate a function that returns a queryset; a call then returns the rows. The function itself runs once for each
signature of its arguments, on placeholders, and later calls only bind the values. Therefore:

- A positional argument, or a field of a model or dataclass reached from it, can be used in the query but not in a
  Python expression. Only True, False and None are passed as themselves, so the function may branch on nothing else.
  Each value must have its column's type: a UUID, not its string.
- A tuple is passed as a tuple of placeholders, and each length compiles another statement.
- A keyword argument is a constant, and each value compiles another statement.
- Anything else that varies, such as the current time, must be an argument.
"""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, fields, is_dataclass
from functools import partial, update_wrapper
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import FETCH_ONE, Expression, Field, Model, QuerySet, Value
from django.db.models.query import get_related_populators
from django.db.models.sql import UpdateQuery

from fairmark.common.prepared_statement import PreparedStatement

type ArgumentPath = tuple[Any, ...]  # an argument's index, then attribute names or tuple indexes
type Signature = dict[ArgumentPath, object]  # what a compiled statement assumes of each value: see `_classify_value`
type UpdateSpec = tuple[QuerySet[Any], dict[str, Any]]  # the rows, and the keyword arguments of `QuerySet.update`


class CachedQuery[**P, Result]:
    def __init__(self, build: Callable[..., Any], compile_statement: Callable[[Any], _Statement]) -> None:
        self.build, self._compile_statement = build, compile_statement
        self._statements: dict[object, list[tuple[Signature, _Statement]]] = {}
        update_wrapper(self, build)

    def __call__(self, *arguments: P.args, **constants: P.kwargs) -> Result:
        result: Result = self._get_statement(arguments, constants).execute(arguments)
        return result

    def _get_statement(self, arguments: Sequence[Any], constants: dict[str, Any]) -> _Statement:
        statements = self._statements.setdefault((len(arguments), *constants.items()), [])
        for signature, statement in statements:
            if all(_classify_value(_resolve_path(arguments, path)) == kind for path, kind in signature.items()):
                return statement
        signature = {}
        placeholders = [_create_placeholder((index,), value, signature) for index, value in enumerate(arguments)]
        statement = self._compile_statement(self.build(*placeholders, **constants))
        statements.append((signature, statement))
        return statement


def cached_select[**P, Row](build: Callable[P, QuerySet[Any, Row]]) -> CachedQuery[P, list[Row]]:
    """For a queryset of models, or a `values_list` of tuples."""
    return CachedQuery(build, _Select)


def cached_lookup[**P, Row](build: Callable[P, QuerySet[Any, Row]]) -> CachedQuery[P, list[Row]]:
    """Also prepared on PostgreSQL. Only for rows found by a key, whose plan suits a class of any size."""
    return CachedQuery(build, partial(_Select, is_prepared=True))


def cached_update[**P](build: Callable[P, UpdateSpec]) -> CachedQuery[P, int]:
    """For rows found by a key. A call returns the number of rows updated."""
    return CachedQuery(build, _Update)


def save_fields(row: Model, *names: str) -> None:
    """Equivalent to `row.save(update_fields=names)` for a row that exists, but sends no signals."""
    _update_fields(row, model=type(row), names=names)


def _resolve_path(value: Any, path: ArgumentPath) -> Any:
    for step in path:
        value = value[step] if isinstance(step, int) else getattr(value, step)
    return value


def _classify_value(value: object) -> object:
    if isinstance(value, tuple):
        return tuple, len(value)
    return value if value is None or isinstance(value, bool) else type(value)


def _create_placeholder(
    path: ArgumentPath, value: Any, signature: Signature, field: Field[Any, Any] | None = None
) -> Any:
    """Return the placeholder for `value`. Records `value` in `signature`, and each attribute as it is read."""
    signature[path] = _classify_value(value)
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, tuple):
        return tuple(_create_placeholder((*path, index), item, signature) for index, item in enumerate(value))
    if isinstance(value, Model):
        model_fields = {one.attname: one for one in value._meta.concrete_fields} | {"pk": value._meta.pk}
        names = {*model_fields, *(one.name for one in model_fields.values())}
        value_path, field = (*path, "pk"), value._meta.pk
    else:
        model_fields, value_path = {}, path
        names = {one.name for one in fields(value)} if is_dataclass(value) else set()
        field = field or (None if names else Value(value).output_field)

    def get_attribute(name: str) -> Any:
        if name not in names:
            raise AttributeError(f"A cached query can read only the fields of its arguments; {name!r} is not one.")
        return _create_placeholder((*path, name), getattr(value, name), signature, model_fields.get(name))

    return _Placeholder(value_path, field, get_attribute)


class _Placeholder(Expression):
    _get_attribute: Callable[[str], Any] = object().__getattribute__  # the default while `copy` builds an instance

    def __init__(self, path: ArgumentPath, field: Field[Any, Any] | None, get_attribute: Callable[[str], Any]) -> None:
        super().__init__(output_field=field)
        self._path, self._get_attribute = path, get_attribute

    def __getattr__(self, name: str) -> Any:
        return self._get_attribute(name)

    def __str__(self) -> str:
        raise TypeError("A cached query cannot convert an argument to a string.")

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (_Parameter(self._path, self.output_field),)


@dataclass(frozen=True)
class _Parameter:
    path: ArgumentPath
    field: Field[Any, Any]


class _Statement:
    def __init__(self, query: Any, is_prepared: bool) -> None:
        self.compiler = query.get_compiler(DEFAULT_DB_ALIAS)
        self.sql, self.parameters = self.compiler.as_sql()
        is_prepared = is_prepared and self.compiler.connection.vendor == "postgresql"
        self.wrapper = PreparedStatement(self.sql, self.parameters, _Parameter) if is_prepared else None

    def execute(self, arguments: Sequence[Any]) -> Any:
        connection = connections[DEFAULT_DB_ALIAS]
        parameters = [
            one.field.get_db_prep_value(_resolve_path(arguments, one.path), connection)
            if isinstance(one, _Parameter)
            else one
            for one in self.parameters
        ]
        with connection.cursor() as cursor, connection.execute_wrapper(self.wrapper) if self.wrapper else nullcontext():
            cursor.execute(self.sql, parameters)
            return self.read_result(cursor)

    def read_result(self, cursor: Any) -> Any:
        return cursor.rowcount


class _Update(_Statement):
    def __init__(self, update: UpdateSpec) -> None:
        queryset, values = update
        query = queryset.query.chain(UpdateQuery)
        query.add_update_values(values)  # type: ignore[attr-defined]  # the stubs miss the change of class
        super().__init__(query, is_prepared=True)


class _Select(_Statement):
    """Builds rows as Django's `ModelIterable` and `ValuesListIterable` do, with their per-query set-up done once."""

    def __init__(self, queryset: QuerySet[Any], is_prepared: bool = False) -> None:
        super().__init__(queryset.query, is_prepared)
        columns, self.model = [column for column, *_ in self.compiler.select], queryset.model
        self.converters, self.is_values_list = self.compiler.get_converters(columns), bool(queryset.query.selected)
        if not self.is_values_list:
            class_info = self.compiler.klass_info
            self.model_columns = slice(class_info["select_fields"][0], class_info["select_fields"][-1] + 1)
            self.field_names = [column.target.attname for column in columns[self.model_columns]]
            self.populators = get_related_populators(class_info, self.compiler.select, DEFAULT_DB_ALIAS, FETCH_ONE)

    def read_result(self, cursor: Any) -> list[Any]:
        rows = self.compiler.apply_converters(cursor.fetchall(), self.converters)
        return list(map(tuple if self.is_values_list else self._build_instance, rows))

    def _build_instance(self, row: Sequence[Any]) -> Model:
        instance: Model = self.model.from_db(DEFAULT_DB_ALIAS, self.field_names, row[self.model_columns])
        for populator in self.populators:
            populator.populate(row, instance)
        for name, index in self.compiler.annotation_col_map.items():
            setattr(instance, name, row[index])
        return instance


@cached_update
def _update_fields(row: Model, *, model: type[Model], names: Sequence[str]) -> UpdateSpec:
    return model._base_manager.filter(pk=row.pk), {name: getattr(row, name) for name in names}
