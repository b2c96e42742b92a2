"""How results show themselves in a notebook. The drawing is in `report`, which is loaded only when asked."""

from importlib import import_module


def html_of(result: object) -> str:
    """A model, an evaluation or an explanation as tables and figures."""
    return import_module("tallybayes.report.notebook").html_of(result)
