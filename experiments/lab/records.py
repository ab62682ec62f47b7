"""Typed records to and from JSON, guided by their annotations."""

import base64
import dataclasses
import inspect
from collections.abc import Mapping
from enum import Enum
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints


def encode(value: Any) -> Any:
    """Plain JSON values for a record."""
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {key: encode(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [encode(item) for item in value]
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, Enum):
        return value.value
    return value.tolist() if hasattr(value, "tolist") else value  # NumPy's numbers and arrays.


def decode(kind: Any, value: Any) -> Any:
    """The record of type `kind` that `value` encodes. Else KeyError, TypeError or ValueError."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin is UnionType:
        (present,) = set(parts) - {NoneType}
        return None if value is None else decode(present, value)
    if origin is tuple and parts[-1] is not ...:
        return tuple(decode(*pair) for pair in zip(parts, _expect(list, value), strict=True))
    if origin in (dict, Mapping):
        return {key: decode(parts[1], item) for key, item in _expect(dict, value).items()}
    if origin:
        items = [decode(parts[0], item) for item in _expect(list, value)]
        return tuple(items) if origin is tuple else items
    if kind is bytes:
        return base64.b64decode(value)
    if kind is float:
        return float(_expect(int | float, value))
    if kind in (str, int, bool):
        return _expect(kind, value)
    if issubclass(kind, Enum):
        return kind(value)
    hints = get_type_hints(kind)
    known = {name: item for name, item in _expect(dict, value).items() if name in hints}
    if missing := [name for name in _required(kind) if name not in known]:
        raise KeyError(missing[0])
    return kind(**{name: decode(hints[name], item) for name, item in known.items()})


def _required(kind: Any) -> list[str]:
    fields = inspect.signature(kind).parameters.values()
    return [field.name for field in fields if field.default is field.empty]


def _expect(kind: Any, value: Any) -> Any:
    if not isinstance(value, kind):
        raise TypeError(f"{value!r:.40} has the wrong type")
    return value
