"""A model's parts as JSON and arrays, and back. Only the listed classes are ever built."""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from tallybayes.errors import ModelError


def to_plain(value: Any, store: Callable[[np.ndarray], Any]) -> Any:
    """JSON for a value. `store` takes each array, and returns the JSON that stands for it."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | str):
        return value
    if isinstance(value, float):
        return value if np.isfinite(value) else {"float": str(value)}
    if isinstance(value, range):
        return {"range": [value.start, value.stop]}
    if isinstance(value, Mapping):
        return {"mapping": [[to_plain(key, store), to_plain(item, store)] for key, item in value.items()]}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return {"array": store(value)}
    if is_dataclass(value):
        own = {
            field.name: to_plain(getattr(value, field.name), store) for field in fields(value) if field.init
        }
        return {"type": type(value).__name__, "fields": own}
    if not hasattr(value, "__iter__"):
        raise ModelError(f"An option holds {value!r}, which cannot be saved. Use numbers, strings and lists.")
    items = [item if type(item) is str else to_plain(item, store) for item in value]
    return {"list": items} if isinstance(value, list) else items


def from_plain(plain: Any, fetch: Callable[[Any], np.ndarray], types: Mapping[str, type]) -> Any:
    """The value that `to_plain` was given."""

    def build(part: Any) -> Any:
        match part:
            case list():
                return tuple(item if type(item) is str else build(item) for item in part)
            case {"type": name, "fields": own}:
                return types[name](**{field: build(item) for field, item in own.items()})
            case {"array": reference}:
                return fetch(reference)
            case {"range": [start, stop]}:
                return range(start, stop)
            case {"mapping": pairs}:
                return dict(build(pairs))
            case {"list": items}:
                return list(build(items))
            case {"float": spelled}:
                return float(spelled)
            case dict():
                raise ValueError("Unknown record.")
        return part

    return build(plain)
