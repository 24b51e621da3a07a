"""The makings of what the API gives."""

from collections.abc import Iterable
from typing import Any

from drf_spectacular.plumbing import resolve_type_hint
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from fairmark.common.times import last_minute
from fairmark.jobs.models import Job

Shape = serializers.Serializer[Any]


class Row(serializers.ModelSerializer[Any]):
    """Fields of a model, to be read. Those named in `sometimes` are left out where the reader may not have them."""

    sometimes: tuple[str, ...] = ()

    def get_extra_kwargs(self) -> dict[str, Any]:
        return {
            name: {"required": False} if name in self.sometimes else {"read_only": True} for name in self.Meta.fields
        }


def described(schema: dict[str, Any], **options: Any) -> Any:
    """A value that is passed on as it is."""
    return extend_schema_field(schema)(type("Described", (serializers.JSONField,), {}))(**options)


def typed(hint: Any, **options: Any) -> Any:
    return described(resolve_type_hint(hint), **options)  # type: ignore[no-untyped-call]


def one_of(choices: Iterable[str], **options: Any) -> Any:
    return described({"type": "string", "enum": [str(choice) for choice in choices]}, **options)


def number(source: Any = None, help_text: Any = None) -> serializers.FloatField:
    """A grade, which may be missing."""
    return serializers.FloatField(source=source, help_text=help_text, allow_null=True)


def texts(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), **options)


class Deadline(serializers.DateTimeField):
    """The last minute that it includes."""

    def to_representation(self, value: Any) -> Any:
        return super().to_representation(last_minute(value))


class ErrorSerializer(Shape):
    detail = serializers.CharField()


class WrongInputSerializer(ErrorSerializer):
    def get_fields(self) -> dict[str, Any]:
        return super().get_fields() | {"fields": serializers.DictField(child=texts())}


class MemberSerializer(Shape):
    """For staff only."""

    id = serializers.IntegerField()
    name = serializers.CharField()
    login = serializers.CharField()


class JobSerializer(Shape):
    state = one_of(Job.State, source="job.state")
    progress = serializers.IntegerField(source="job.progress", help_text="Percent.")
    error = serializers.CharField(source="job.error")


class CautionsSerializer(Shape):
    cautions = texts(help_text="It is done. These are consequences that you should know of.")


class CountSerializer(Shape):
    count = serializers.IntegerField()
