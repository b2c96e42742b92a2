"""A model's parts as JSON and arrays, and back. Only the named records are ever built."""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from tallybayes.errors import ModelError


def to_plain(root: Any, store: Callable[[np.ndarray], Any], records: Mapping[str, type]) -> Any:
    """JSON for a value. `store` takes each array, and returns the JSON that stands for it.

    Records and arrays are numbered in the order in which they end. One that comes again is written as its number.
    """
    names = {kind: name for name, kind in records.items()}
    written: dict[int, tuple[int, Any]] = {}  # Holding the value keeps its id from being used again.

    def write(value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, bool | int | str):
            return value
        if isinstance(value, float):
            return value if np.isfinite(value) else {"float": str(value)}
        if isinstance(value, range):
            return {"range": [value.start, value.stop]}
        if isinstance(value, Mapping):
            return {"mapping": [[write(key), write(item)] for key, item in value.items()]}
        if id(value) in written:
            return {"same": written[id(value)][0]}
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            plain = {"array": store(value)}
        elif is_dataclass(value) and type(value) in names:
            content = {field.name: write(getattr(value, field.name)) for field in fields(value) if field.init}
            plain = {"type": names[type(value)], "fields": content}
        elif hasattr(value, "__iter__"):
            items = [item if type(item) is str else write(item) for item in value]
            return {"list": items} if isinstance(value, list) else items
        else:
            raise ModelError(
                "An option holds {value!r}, which cannot be saved. Use numbers, strings and lists.",
                value=value,
            )
        written[id(value)] = len(written), value
        return plain

    return write(root)


def from_plain(
    plain: Any, fetch: Callable[[Any], np.ndarray], records: Mapping[str, Callable[..., Any]]
) -> Any:
    """The value that `to_plain` was given. Each record is built from its fields by the function of its name."""
    built: list[Any] = []

    def build(part: Any) -> Any:
        match part:
            case list():
                return tuple(item if type(item) is str else build(item) for item in part)
            case {"type": name, "fields": content}:
                built.append(records[name](**{field: build(item) for field, item in content.items()}))
                return built[-1]
            case {"array": reference}:
                built.append(fetch(reference))
                return built[-1]
            case {"same": number}:
                return built[number]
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
