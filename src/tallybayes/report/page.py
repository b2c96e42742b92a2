"""Documents as HTML that needs nothing else: the figures and the Chinese glyphs are inside it."""

import base64
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from rich.cells import cell_len

from tallybayes.messages import LANGUAGES, _, language
from tallybayes.report import drawing, typeface
from tallybayes.report.blocks import Document, Formula, Panel, Section
from tallybayes.report.wording import visible
from tallybayes.version import __version__


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("tallybayes.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else visible(value),
    )
    environment.filters["picture"] = _picture
    environment.filters["width"] = cell_len
    environment.filters["prose"] = _prose
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment


def _prose(text: str) -> Markup:
    """Escaped, and with no line break inside a flag such as --missing."""
    return Markup(re.sub(r"--[a-z]{1,20}\b", r'<span class="flag">\g<0></span>', str(escape(visible(text)))))


def _address(content: bytes, media: str) -> Markup:
    return Markup(f"data:{media};base64,{base64.b64encode(content).decode()}")


def _picture(drawn: Panel | Formula) -> Markup:
    """As an image, an SVG can neither run scripts nor clash with another's names."""
    if isinstance(drawn, Formula):
        svg = drawing.formula(drawn.tex, "svg")
    else:
        svg = drawing.rendered(drawing.compose([drawn]), "svg")
    svg = re.sub(rb"(?s)<!--.*?-->|<!DOCTYPE.*?>|<metadata>.*?</metadata>", b"", svg)
    return _address(re.sub(rb"\s+", b" ", re.sub(rb"( \d+\.\d\d)\d+(?=[ \n])", rb"\1", svg)), "image/svg+xml")


def _filled(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(**values)


def fragment(sections: Sequence[Section]) -> str:
    """Sections to set inside another page, such as a notebook's."""
    return _filled("fragment.html", sections=sections)


def page(document: Document) -> str:
    """A whole page, in the current language."""
    body = _filled("body.html", document=document, verdict=_("Verdict"), contents=_("Contents"))
    font = typeface.web_font(body)
    return _filled(
        "page.html",
        title=document.title,
        language=LANGUAGES[language()],
        version=__version__,
        font=font and _address(font, "font/woff"),
        body=Markup(body),
    )
