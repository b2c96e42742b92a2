"""How models, evaluations, explanations and the studies' results display in a notebook."""

from typing import Any

from tallybayes.report.page import fragment
from tallybayes.report.sections import sections_of


def html_of(result: Any) -> str:
    """Tables and figures, for a `_repr_html_`."""
    return fragment(sections_of(result))
