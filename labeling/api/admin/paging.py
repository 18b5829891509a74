"""Lists that grow without end, newest first."""

from typing import Any, TypeVar
from urllib.parse import urlencode

from django.db.models import Model, QuerySet
from django.http import HttpRequest
from rest_framework import serializers

MAX_ID = 2**63 - 1

Row = TypeVar("Row", bound=Model)


class Paging(serializers.Serializer[Any]):
    limit = serializers.IntegerField(min_value=1, max_value=1000, default=50)
    before = serializers.IntegerField(min_value=0, max_value=MAX_ID, default=MAX_ID, help_text="Set by `next`.")


def page_of(request: HttpRequest, rows: QuerySet[Row], limit: int, before: int) -> tuple[list[Row], str | None]:
    """One page of rows ordered by falling id, and the address of the next."""
    found = list(rows.filter(pk__lt=before)[: limit + 1])
    if len(found) <= limit:
        return found, None
    query = urlencode(request.GET.dict() | {"before": found[limit - 1].pk})
    return found[:limit], request.build_absolute_uri(f"?{query}")
