"""How results show themselves in a notebook. The top layer registers the function that draws them."""

from collections.abc import Callable
from typing import Any

_renderers: list[Callable[[object], str]] = []


def register(renderer: Callable[[object], str]) -> None:
    """Set the function that turns a result into HTML."""
    _renderers[:] = [renderer]


def html_of(result: object) -> Any:
    """A result as tables and figures. Without a renderer it is None, and a notebook prints the `repr`."""
    return _renderers[0](result) if _renderers else None


class Displayed:
    """The base of results that a notebook displays."""

    def _repr_html_(self) -> str | None:
        return html_of(self)
