"""A client of the API that holds every answer to the OpenAPI schema."""

import json
from functools import cache

from django.test import Client
from drf_spectacular.generators import SchemaGenerator
from jsonschema import Draft4Validator
from rest_framework.renderers import JSONRenderer

from fairmark.accounts.tokens import token_create


@cache
def schema():
    return json.loads(JSONRenderer().render(SchemaGenerator().get_schema(public=True)))


@cache
def _validator(operation_id, status, media_type):
    operations = {one["operationId"]: one for path in schema()["paths"].values() for one in path.values()}
    content = operations[operation_id]["responses"][str(status)].get("content", {None: None})[media_type]
    if media_type == "application/json":
        return Draft4Validator(_with_nulls(content["schema"] | {"components": schema()["components"]}))
    return None


def _with_nulls(node):
    """OpenAPI's `nullable`, as JSON Schema says it."""
    if not isinstance(node, dict):
        return node
    plain = {key: _with_nulls(value) for key, value in node.items() if key != "nullable"}
    return {"anyOf": [plain, {"type": "null"}]} if node.get("nullable") else plain


def hold_to_schema(response):
    name = f"{response.resolver_match.url_name.removeprefix('api-')}-{response.request['REQUEST_METHOD'].lower()}"
    media_type = response.get("Content-Type", "").partition(";")[0] or None
    if validator := _validator(name, response.status_code, media_type):
        validator.validate(response.json())
    return response


class Script(Client):
    """Sends JSON. With a `base`, paths follow that."""

    def __init__(self, who=None, base="", **scope):
        token = who and token_create(user=getattr(who, "user", who), name="test", **scope)
        super().__init__(headers={"Authorization": f"Bearer {token}"} if token else {})
        self.base = base

    def get(self, path, data=None, **extra):
        return hold_to_schema(super().get(self.base + path, data, **extra))

    def upload(self, path, data):
        return hold_to_schema(super().post(self.base + path, data))

    def _sending(method):
        def send(self, path, data=None, **extra):
            body = json.dumps(data or {}, default=str)
            return hold_to_schema(self.generic(method, self.base + path, body, "application/json", **extra))

        return send

    post, put, patch, delete = map(_sending, ("POST", "PUT", "PATCH", "DELETE"))


def at_assignment(cohort, who, **scope):
    return Script(who, f"/api/v1/assignments/{cohort.assignment.pk}/", **scope)


def at_course(cohort, who, **scope):
    return Script(who, f"/api/v1/courses/{cohort.course.pk}/", **scope)


def done(response):
    assert response.status_code < 300, response.text
    return response.json() if response.content else None


def rows(response):
    return done(response)["results"]


def refused(response):
    """The status, and the fields at fault."""
    return response.status_code, *response.json().get("fields", ())
