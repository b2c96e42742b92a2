"""How models, evaluations, explanations and the studies' results display in a notebook."""

from tallybayes import display


def html_of(result: object) -> str:
    """Tables and figures, for a `_repr_html_`. The drawing libraries are loaded at the first call."""
    from tallybayes.report.page import fragment
    from tallybayes.report.sections import sections_of

    return fragment(sections_of(result))


display.register(html_of)
