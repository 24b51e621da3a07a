"""Describe migrations without import paths. The generator also runs this file in the release's environment."""

import json

from django.db import models
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.operations.base import Operation
from django.utils.functional import Promise


def describe_migrations():
    """Return the dependencies and operations of each of Fairmark's migrations, by `app_label.name`."""
    return {
        f"{app_label}.{name}": {
            "dependencies": sorted(".".join(dependency) for dependency in migration.dependencies),
            "operations": [describe_value(operation) for operation in migration.operations],
        }
        for (app_label, name), migration in sorted(MigrationLoader(None).disk_migrations.items())
        if is_project_code(type(migration))
    }


def is_project_code(value):
    return (getattr(value, "__module__", None) or "").partition(".")[0] == "fairmark"


def describe_value(value):
    """Fairmark's own functions and classes are described without a name, because a rename changes their import path."""
    if value is None or isinstance(value, str | int | float | Promise):
        return json.dumps(value, default=str, ensure_ascii=False)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {describe_value(item)}" for key, item in sorted(value.items())) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(describe_value, value)) + "]"
    if isinstance(value, set | frozenset):
        return "[" + ", ".join(sorted(map(describe_value, value))) + "]"
    if isinstance(value, Operation | models.Field) or (hasattr(value, "deconstruct") and not isinstance(value, type)):
        *_, args, kwargs = value.deconstruct()
        return f"{describe_value(type(value))}({describe_value(args) + ', ' if args else ''}{describe_value(kwargs)})"
    if callable(value):
        return "<fairmark>" if is_project_code(value) else value.__name__
    return repr(value)
