"""Describing a dataclass for the OpenAPI schema, so that a reply's fields are written down once."""

from dataclasses import is_dataclass
from types import NoneType
from typing import Any, get_args, get_origin, get_type_hints

_PLAIN = {str: {"type": "string"}, int: {"type": "integer"}, bool: {"type": "boolean"}}


def shape(kind: Any) -> dict[str, Any]:
    arguments = get_args(kind)
    if NoneType in arguments:
        return shape(arguments[0]) | {"nullable": True}
    if is_dataclass(kind):
        properties = {name: shape(hint) for name, hint in get_type_hints(kind).items()}
        return {"type": "object", "properties": properties, "required": list(properties)}
    if get_origin(kind) is list:
        return {"type": "array", "items": shape(arguments[0])}
    if get_origin(kind) is dict:
        return {"type": "object", "additionalProperties": shape(arguments[1])}
    if kind is float:
        return {"type": "number", "nullable": True}  # NaN is written as null.
    return _PLAIN.get(kind, {"type": "array", "items": {}})  # NumPy's arrays


def extended(kind: Any, **more: dict[str, Any]) -> dict[str, Any]:
    described = shape(kind)
    return described | {"properties": described["properties"] | more}
