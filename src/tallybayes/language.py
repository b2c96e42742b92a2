"""Choosing the language of results, notices and errors."""

from tallybayes import messages
from tallybayes.errors import OptionError


def check_language(lang: str | None) -> str | None:
    """Refuse a language that has no translations. `None` stands for the current one."""
    if lang is not None and lang not in messages.LANGUAGES:
        known = messages._(" or ").join(messages.LANGUAGES)
        raise OptionError("lang must be {known}, not {lang!r}.", known=known, lang=lang)
    return lang


def set_language(lang: str) -> None:
    """Word results, figures, notices and errors in English (`"en"`) or Chinese (`"zh"`) from now on."""
    messages.defaults["lang"] = check_language(lang) or "en"
