"""Text for the user: templates that are translated, and option names that each interface spells its own way.

The translations are the files `locale/LANGUAGE/*.po`, which are read as they are.

>>> note = Message("{name} looks like text. Say {fix}.", name="body", fix=Setting("kinds", {"body": "text"}))
>>> print(note)
body looks like text. Say kinds={'body': 'text'}.
>>> with speaking(spell=lambda setting: "so under Columns"):
...     print(note)
body looks like text. Say so under Columns.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

LANGUAGES = {"en": "en", "zh": "zh-Hans"}
"""Each with its tag in HTML."""
LOCALE = Path(__file__).with_name("locale")


@dataclass(frozen=True)
class Setting:
    """An option that a message tells the user to set, by its name in Python. `None` leaves the value open."""

    name: str
    value: Any = None

    def __str__(self) -> str:
        return _current()["spell"](self)


def as_keyword(setting: Setting) -> str:
    """A setting as Python code spells it."""
    return f"{setting.name}={'...' if setting.value is None else repr(setting.value)}"


class Message(str):
    """A string that keeps its template and values, so that it can be worded again where it is shown.

    `str()`, `print` and f-strings give it in the language and the interface of that moment. A value may be
    a `Setting`, another message or an error. A template without values is not formatted.
    """

    template: str
    values: dict[str, Any]

    def __new__(cls, template: str, /, **values: Any) -> Self:
        if isinstance(template, Message):
            values, template = template.values, template.template
        message = super().__new__(cls, _(template, **values))
        message.template, message.values = template, values
        return message

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Any]]:
        return (self.template,), self.values

    def __str__(self) -> str:
        return _(self.template, **self.values)

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)

    @property
    def settings(self) -> list[Setting]:
        """The settings that it names, also within its values."""
        found: list[Setting] = []
        for value in self.values.values():
            inner = getattr(value, "message", value)
            found += inner.settings if isinstance(inner, Message) else [inner] * isinstance(inner, Setting)
        return found


def plural(one: str, many: str, n: float, /, **values: Any) -> Message:
    """The message that fits a count, which both templates call `n`."""
    return Message(one if n == 1 else many, n=n, **values)


def _(template: str, /, **values: Any) -> str:
    """A template in the current language, with its `{names}` filled in."""
    text = catalogue(language()).get(template, template)
    if text != template:
        for name, value in values.items():  # A translation's spaces are there for Latin letters only.
            if isinstance(value, str):
                text = text.replace(f" {{{name}}}", f"{{{name}}}") if _is_wide(str(value)[:1]) else text
                text = text.replace(f"{{{name}}} ", f"{{{name}}}") if _is_wide(str(value)[-1:]) else text
    return text.format(**values) if values else text


def _is_wide(character: str) -> bool:
    return character >= "\u2e80"


@cache
def catalogue(lang: str) -> dict[str, str]:
    """Every translated template of a language."""
    if lang == "en":
        return {}
    import polib

    files = (polib.pofile(str(path)) for path in sorted((LOCALE / lang).glob("*.po")))
    return {entry.msgid: entry.msgstr for file in files for entry in file if entry.msgstr}


defaults: dict[str, Any] = {"lang": "en", "spell": as_keyword}
"""The language, and the spelling of settings, in every thread that is outside `speaking`."""
_overrides: ContextVar[dict[str, Any] | None] = ContextVar("wording", default=None)


def _current() -> dict[str, Any]:
    return defaults | (_overrides.get() or {})


def language() -> str:
    """The current language: a key of `LANGUAGES`."""
    return _current()["lang"]


@contextmanager
def speaking(lang: str | None = None, spell: Callable[[Setting], str] | None = None) -> Iterator[None]:
    """Use another language, or another spelling of settings, within the block and in this thread."""
    given = {name: value for name, value in (("lang", lang), ("spell", spell)) if value is not None}
    token = _overrides.set((_overrides.get() or {}) | given)
    try:
        yield
    finally:
        _overrides.reset(token)
