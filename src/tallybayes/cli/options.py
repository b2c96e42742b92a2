"""The arguments and flags that several commands share."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from tallybayes.errors import OptionError
from tallybayes.messages import Setting

if TYPE_CHECKING:
    from tallybayes.data.read.options import ReadOptions

Data = Annotated[
    list[str], Argument(metavar="DATA", help="Files, a folder, a pattern, - for stdin, or example:NAME.")
]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A .tally file.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Seed = Annotated[int, Option(min=0, metavar="N", help="Decides which rows are held out.")]
Jobs = Annotated[int | None, Option(metavar="N", help="Threads. By default, every core.")]


def as_flag(setting: Setting) -> str:
    """A setting as the command line spells it."""
    name, value = (
        {"kinds": "kind", "costs": "cost"}.get(setting.name, setting.name).replace("_", "-"),
        setting.value,
    )
    if value is None or isinstance(value, bool):
        return f"--no-{name}" if value is False else f"--{name}"
    values = [f"{key}={item}" for key, item in value.items()] if isinstance(value, dict) else [str(value)]
    return " ".join(f'--{name} "{text}"' if " " in text else f"--{name} {text}" for text in values)


def flag(metavar: str, text: str) -> Any:
    """An option that takes a value."""
    return Option(metavar=metavar, help=text, show_default=False)


@dataclass(frozen=True)
class Format:
    """How the files are written, where the reader cannot tell."""

    missing: Annotated[list[str] | None, flag("NAME=VALUE", "A column's own marker for a missing value.")] = (
        None
    )
    encoding: Annotated[str | None, flag("NAME", "Such as gbk or big5.")] = None
    separator: Annotated[str | None, flag("MARK", "One character, tab or space.")] = None
    header: Annotated[
        bool | None, Option(help="Whether the first row names the columns.", show_default=False)
    ] = None
    sheet: Annotated[str | None, flag("NAME", "A workbook's sheet, by name or number.")] = None
    dates: Annotated[str | None, flag("dmy|mdy", "What 01/02/2024 means.")] = None
    decimal: Annotated[str | None, flag("point|comma", "What 1,234 means.")] = None
    examples: Annotated[Path | None, flag("DIR", "A folder that holds the downloaded examples.")] = None

    def options(self, **more: Any) -> "ReadOptions":
        """The flags as the readers take them."""
        from tallybayes.data.read.options import ReadOptions

        markers: dict[str, list[str]] = {}
        for name, marker in pairs(self.missing, "--missing", "Glucose=0"):
            markers.setdefault(name, []).append(marker)
        own: dict[str, Any] = {field.name: getattr(self, field.name) for field in fields(Format)}
        own["missing"] = markers
        return ReadOptions(**own | more)


@dataclass(frozen=True)
class Labelled(Format):
    """How to read rows for a model that knows its columns."""

    target: Annotated[str | None, flag("NAME", "The column of labels, by name or by number from 1.")] = None

    def options(self, **more: Any) -> "ReadOptions":
        return super().options(target=self.target, **more)


@dataclass(frozen=True)
class Reading(Labelled):
    """How to read rows to learn from."""

    kind: Annotated[
        list[str] | None, flag("NAME=KIND", "numeric, category, text, count, binary, date or ignore.")
    ] = None

    def options(self, **more: Any) -> "ReadOptions":
        return super().options(kinds=dict(pairs(self.kind, "--kind", "body=text")), **more)


def pairs(texts: list[str] | None, option: str, example: str) -> list[tuple[str, str]]:
    """The two sides of each `NAME=VALUE`."""
    for text in texts or ():
        if "=" not in text:
            raise OptionError(f"{option} takes a name and a value, as in {option} {example}, not {text!r}.")
    return [
        (name.strip(), value.strip()) for name, _, value in (text.rpartition("=") for text in texts or ())
    ]


def number(text: str, option: str) -> float:
    """A number that is part of a flag's value."""
    try:
        return float(text)
    except ValueError:
        raise OptionError(f"{option} needs a number where it has {text!r}.") from None


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command, with each parameter that is a dataclass opened out into its fields, which are flags."""
    own = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {one.name: one.annotation for one in own if is_dataclass(one.annotation)}

    @functools.wraps(command)
    def run(**given: Any) -> None:
        gathered = {
            name: kind(**{f.name: given.pop(f.name) for f in fields(kind)}) for name, kind in groups.items()
        }
        command(**given, **gathered)

    flags = [one for one in own if one.name not in groups]
    flags += [one for kind in groups.values() for one in inspect.signature(kind).parameters.values()]
    run.__signature__ = inspect.Signature([one.replace(kind=one.KEYWORD_ONLY) for one in flags])  # type: ignore[attr-defined]
    run.__annotations__ = {one.name: one.annotation for one in flags}
    return run
