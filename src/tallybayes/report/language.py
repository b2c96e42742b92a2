"""The language in which pages and figures are being written."""

import gettext
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

from tallybayes.errors import OptionError

LANGUAGES = {"en": "en", "zh": "zh-Hans"}
"""Each with its tag in HTML."""

_language = ContextVar("language", default="en")


def check_language(language: str) -> None:
    """Refuse a language that has no catalogue."""
    if language not in LANGUAGES:
        raise OptionError(f"lang must be {' or '.join(LANGUAGES)}, not {language!r}.")


@contextmanager
def speaking(language: str) -> Iterator[None]:
    """Within the block, `_` translates into that language."""
    check_language(language)
    token = _language.set(language)
    try:
        yield
    finally:
        _language.reset(token)


def language_tag() -> str:
    return LANGUAGES[_language.get()]


@cache
def _catalogue(language: str) -> gettext.NullTranslations:
    if language == "en":
        return gettext.NullTranslations()
    return gettext.translation("report", Path(__file__).with_name("locale"), [language])


def _(message: str, **values: Any) -> str:
    """A message in the current language, with its `{names}` filled in."""
    template = _catalogue(_language.get()).gettext(message)
    for name, value in values.items():
        if template != message and isinstance(value, str):  # The spaces are there for Latin letters.
            template = template.replace(f" {{{name}}}", f"{{{name}}}") if _is_wide(value[:1]) else template
            template = template.replace(f"{{{name}}} ", f"{{{name}}}") if _is_wide(value[-1:]) else template
    return template.format(**values)


def _is_wide(character: str) -> bool:
    return character >= "\u2e80"
