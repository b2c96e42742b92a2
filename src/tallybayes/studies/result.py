"""What every study returns: named numbers, lists and arrays, with no model and no rows behind them."""

from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from tallybayes.display import Displayed
from tallybayes.models.summary import changed_options
from tallybayes.training.model import Spec


class Result(Displayed):
    """The base of the studies' dataclasses. `tallybayes.figure` draws one, and a notebook displays it."""

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON would hold it. A number that is not finite becomes None."""
        return plain(self)


def name_of(spec: Spec) -> str:
    """A model as `compare --model` spells it, such as `nb:numeric=kde`."""
    options = {
        name: value for name, value in changed_options(spec).items() if name not in ("kinds", "classes")
    }
    return spec.name + ":" * bool(options) + ",".join(f"{name}={value}" for name, value in options.items())


def plain(value: Any) -> Any:
    """Dataclasses as dictionaries, and arrays as lists."""
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if hasattr(value, "to_dict"):
        return plain(value.to_dict())
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value
