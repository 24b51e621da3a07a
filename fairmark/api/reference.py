"""The schema, rearranged for people to read."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

type Schema = dict[str, Any]


@dataclass(frozen=True)
class Field:
    name: str  # with dots for a field of a field, and [] for the items of a list
    kind: str
    is_required: bool
    about: str


@dataclass(frozen=True)
class Endpoint:
    id: str
    method: str
    path: str
    summary: str
    parameters: list[Field]
    takes: list[Field]
    statuses: list[str]  # of success
    gives: list[Field]


def endpoints_by_topic(document: Schema) -> dict[str, list[Endpoint]]:
    shapes = document["components"]["schemas"]
    topics = defaultdict(list)
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            successes = {status: one for status, one in operation["responses"].items() if status.startswith("2")}
            endpoint = Endpoint(
                id=operation["operationId"],
                method=method.upper(),
                path=path.removeprefix("/api/v1/"),
                summary=operation["summary"],
                parameters=[_parameter(one) for one in operation.get("parameters", []) if one["in"] != "path"],
                takes=list(_fields(_body(operation.get("requestBody", {})), shapes)),
                statuses=sorted(successes),
                gives=[field for answer in successes.values() for field in _fields(_body(answer), shapes)],
            )
            topics[operation["tags"][0]].append(endpoint)
    return dict(sorted(topics.items()))


def _parameter(parameter: Schema) -> Field:
    name = f"?{parameter['name']}=" if parameter["in"] == "query" else f"{parameter['name']}:"
    return Field(
        name, _kind(parameter["schema"], {}), parameter.get("required", False), parameter.get("description", "")
    )


def _body(message: Schema) -> Schema:
    """JSON and a multipart form have the same fields, so the first format will do."""
    return next((one["schema"] for one in message.get("content", {}).values()), {})


def _fields(schema: Schema, shapes: Schema, prefix: str = "") -> Iterator[Field]:
    schema = _resolved(schema, shapes)
    if "items" in schema:
        yield from _fields(schema["items"], shapes, f"{prefix}[]")
    if schema.get("additionalProperties"):
        yield from _fields(schema["additionalProperties"], shapes, f"{prefix}.*")
    for key, field in schema.get("properties", {}).items():
        name = f"{prefix}.{key}" if prefix else key
        about = field.get("description") or field.get("title", "")
        yield Field(name, _kind(field, shapes), key in schema.get("required", ()), about)
        yield from _fields(field, shapes, name)


def _kind(schema: Schema, shapes: Schema) -> str:
    schema = _resolved(schema, shapes)
    if "enum" in schema:
        kind = " | ".join(f'"{choice}"' for choice in schema["enum"] if choice is not None)
    elif "items" in schema:
        kind = f"[{_kind(schema['items'], shapes)}]"
    elif schema["type"] == "string":
        kind = schema.get("format", "string")
    else:
        kind = schema["type"]
    return f"{kind} | null" if schema.get("nullable") else kind


def _resolved(schema: Schema, shapes: Schema) -> Schema:
    """A reference that has a description of its own, or may be null, is the only member of an `allOf`."""
    reference = schema.get("allOf", [schema])[0].get("$ref")
    return shapes[reference.rpartition("/")[2]] | schema if reference else schema
