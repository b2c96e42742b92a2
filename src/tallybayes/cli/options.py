"""The arguments and flags that several commands share."""

import functools
import glob
import inspect
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from tallybayes.errors import OptionError
from tallybayes.language import set_language

if TYPE_CHECKING:
    from tallybayes.scoring.policy import Policy
    from tallybayes.studies.splitting import Splitting
    from tallybayes.workflows.reading import Files, TypedRow

Data = Annotated[
    list[str], Argument(metavar="DATA", help="Files, a folder, a pattern, - for stdin, or example:NAME.")
]
DataOrRow = Annotated[
    list[str],
    Argument(metavar="DATA", help="Files, a folder, a pattern, -, example:NAME, or one row as NAME=VALUE..."),
]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A .tally file.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Seed = Annotated[int, Option(min=0, metavar="N", help="Decides which rows are held out.")]
Jobs = Annotated[int | None, Option(metavar="N", help="Threads. By default, every core.")]
By = Annotated[
    str | None,
    Option(
        metavar="column|term",
        help="One line for each column, or the model's terms: pairs and rules too.",
        show_default=False,
    ),
]
Language = Annotated[
    str | None,
    Option(metavar="en|zh", help="The language of results, notices and errors.", show_default=False),
]


def flag(metavar: str, text: str) -> Any:
    """An option that takes a value."""
    return Option(metavar=metavar, help=text, show_default=False)


@dataclass(frozen=True)
class Format:
    """How the files are written, where the reader cannot tell."""

    missing: Annotated[list[str] | None, flag("NAME=VALUE", "A column's marker for a missing value.")] = None
    encoding: Annotated[str | None, flag("NAME", "Such as gbk or big5.")] = None
    separator: Annotated[str | None, flag("MARK", "One character, tab or space.")] = None
    header: Annotated[
        bool | None, Option(help="Whether the first row names the columns.", show_default=False)
    ] = None
    sheet: Annotated[str | None, flag("NAME", "A workbook's sheet, by name or number.")] = None
    dates: Annotated[str | None, flag("dmy|mdy", "What 01/02/2024 means.")] = None
    decimal: Annotated[str | None, flag("point|comma", "What 1,234 means.")] = None
    examples: Annotated[Path | None, flag("DIR", "A folder that holds the downloaded examples.")] = None

    def files(self, paths: list[str], **more: Any) -> "Files":
        """Some files, to be read as these flags say."""
        from tallybayes.data.read.options import ReadOptions
        from tallybayes.workflows.reading import Files

        markers: dict[str, list[str]] = {}
        for name, marker in pairs(self.missing, "--missing", "Glucose=0"):
            markers.setdefault(name, []).append(marker)
        given: dict[str, Any] = {field.name: getattr(self, field.name) for field in fields(Format)}
        given["missing"] = markers
        return Files(paths, ReadOptions(**given | more))

    def files_or_row(self, words: list[str]) -> "Files | TypedRow":
        """One typed row, if the words are NAME=VALUE and name no file. Otherwise files."""
        from tallybayes.workflows.reading import TypedRow

        files, parts = self.files(words), [word.replace("＝", "=", 1).partition("=") for word in words]
        if not any(sign for _name, sign, _value in parts) or any(map(_names_files, words)):
            return files
        for name, sign, _value in parts:
            if not sign:
                raise OptionError(
                    "{text!r} is not NAME=VALUE. Put quotes around a pair that has a space.", text=name
                )
        return TypedRow([(name, value) for name, _sign, value in parts], files.options)


def _names_files(word: str) -> bool:
    """A path may hold an equals sign, as `year=2024/rows.csv` does."""
    return os.path.lexists(word) or bool(glob.glob(word, recursive=True))  # noqa: PTH207


@dataclass(frozen=True)
class Labelled(Format):
    """How to read rows for a model that knows its columns."""

    target: Annotated[str | None, flag("NAME", "The column of labels, by name or by number from 1.")] = None

    def files(self, paths: list[str], **more: Any) -> "Files":
        return super().files(paths, target=self.target, **more)


@dataclass(frozen=True)
class Reading(Labelled):
    """How to read rows to learn from."""

    kind: Annotated[
        list[str] | None, flag("NAME=KIND", "numeric, category, text, count, binary, date or ignore.")
    ] = None

    def files(self, paths: list[str], **more: Any) -> "Files":
        return super().files(paths, kinds=dict(pairs(self.kind, "--kind", "body=text")), **more)


@dataclass(frozen=True)
class Folding:
    """Which rows are held out."""

    seed: Seed = 0
    cv: Annotated[str | None, flag("N|loo", "Stratified folds, or leave-one-out. Usually 10 by default.")] = (
        None
    )
    holdout: Annotated[float | None, flag("SHARE", "Test on one stratified share, such as 0.33.")] = None
    repeats: Annotated[int, Option(min=1, metavar="N", help="Repeat with the next seeds.")] = 1
    groups: Annotated[
        str | None, flag("COLUMN", "Keep the rows of each value, such as a customer, in one fold.")
    ] = None
    time: Annotated[
        str | None, flag("COLUMN", "Test on the latest rows: a fifth, the --holdout share, or --cv periods.")
    ] = None

    def splitting(self) -> "Splitting":
        from tallybayes.studies.splitting import Splitting

        return Splitting(
            count_or_word(self.cv), self.holdout, self.seed, self.repeats, self.groups, self.time
        )


@dataclass(frozen=True)
class Deciding:
    """How a row's class follows from its probabilities."""

    threshold: Annotated[
        str | None,
        flag("[CLASS=]P", "Choose the class (by default the second of two) from this probability."),
    ] = None
    cost: Annotated[
        list[str] | None, flag("ACTUAL[:PREDICTED]=X", "What a mistake costs. The others cost 1.")
    ] = None
    sure: Annotated[float | None, flag("P", "Answer only where the class has at least this probability.")] = (
        None
    )

    def policy(self) -> "Policy":
        from tallybayes.scoring.policy import Policy

        costs = {name: number(value, "--cost") for name, value in pairs(self.cost, "--cost", "sick=5")}
        threshold: Any = None
        if self.threshold is not None and "=" in self.threshold:
            ((name, level),) = pairs([self.threshold], "--threshold", "spam=0.9")
            threshold = {name: number(level, "--threshold")}
        elif self.threshold is not None:
            threshold = number(self.threshold, "--threshold")
        return Policy(costs or None, threshold, self.sure)


def count_or_word(text: str | None) -> int | str | None:
    """The value of a flag such as --cv, which is a number or a word."""
    return text and (int(text) if text.isdecimal() else text.lower())


def pairs(texts: list[str] | None, option: str, example: str) -> list[tuple[str, str]]:
    """The two sides of each `NAME=VALUE`."""
    for text in texts or ():
        if "=" not in text:
            raise OptionError(
                "{option} takes a name and a value, as in {option} {example}, not {text!r}.",
                option=option,
                example=example,
                text=text,
            )
    return [
        (name.strip(), value.strip()) for name, _, value in (text.rpartition("=") for text in texts or ())
    ]


def number(text: str, option: str) -> float:
    """A number that is part of a flag's value."""
    try:
        return float(text)
    except ValueError:
        raise OptionError(
            "{option} needs a number where it has {text!r}.", option=option, text=text
        ) from None


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command, with each parameter that is a dataclass opened out into its fields, which are flags.

    It also gets --lang.
    """
    parameters = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {one.name: one.annotation for one in parameters if is_dataclass(one.annotation)}

    @functools.wraps(command)
    def run(lang: str | None, **given: Any) -> None:
        if lang is not None:
            set_language(lang)
        gathered = {
            name: kind(**{f.name: given.pop(f.name) for f in fields(kind)}) for name, kind in groups.items()
        }
        command(**given, **gathered)
        sys.stdout.flush()  # A full disk is reported here, and not at exit.

    flags = [one for one in parameters if one.name not in groups]
    flags += [one for kind in groups.values() for one in inspect.signature(kind).parameters.values()]
    flags.append(inspect.Parameter("lang", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Language))
    run.__signature__ = inspect.Signature([one.replace(kind=one.KEYWORD_ONLY) for one in flags])  # type: ignore[attr-defined]
    run.__annotations__ = {one.name: one.annotation for one in flags}
    return run
