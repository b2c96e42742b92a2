"""Comparing options and layouts, which hold arrays."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np


def same(a: Any, b: Any) -> bool:
    """Whether two values have the same content, all the way down."""
    return a is b or _content(a) == _content(b)


def _content(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return value.shape, value.tobytes()
    if isinstance(value, Mapping):
        return [(key, _content(item)) for key, item in value.items()]
    if is_dataclass(value):
        return type(value), [_content(getattr(value, field.name)) for field in fields(value) if field.init]
    if isinstance(value, str | range) or not hasattr(value, "__iter__"):
        return value if value == value else "nan"
    return [item if type(item) is str else _content(item) for item in value]
