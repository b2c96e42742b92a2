"""Settings and whole commands, spelled as they are typed in a terminal."""

import re
import shlex
import sys
from collections.abc import Iterable

from tallybayes.messages import Setting


def flag_words(setting: Setting) -> list[str]:
    """The words of a command that give a setting.

    >>> flag_words(Setting("kinds", {"body": "text"})), flag_words(Setting("header", False))
    (['--kind', 'body=text'], ['--no-header'])
    """
    name = {"kinds": "kind", "costs": "cost"}.get(setting.name, setting.name).replace("_", "-")
    value = setting.value
    if value is None or isinstance(value, bool):
        return [f"--no-{name}" if value is False else f"--{name}"]
    values = [f"{key}={item}" for key, item in value.items()] if isinstance(value, dict) else [str(value)]
    return [word for text in values for word in (f"--{name}", text)]


def as_flag(setting: Setting) -> str:
    """A setting as a message on the command line spells it."""
    return " ".join(f'"{word}"' if re.search(r"[ <>&|;()]", word) else word for word in flag_words(setting))


def shell_line(words: Iterable[str]) -> str:
    """Words as one line, quoted for this system's shell."""
    quote = _windows_quote if sys.platform == "win32" else shlex.quote
    return " ".join(word if re.fullmatch(r"[\w@%+=:,./-]+", word) else quote(word) for word in words)


def _windows_quote(word: str) -> str:
    """`subprocess.list2cmdline` leaves a word such as `<=50K` bare, which the shell takes for a redirection."""
    return '"' + re.sub(r'(\\+)(?="|$)', r"\1\1", word).replace('"', '""') + '"'
