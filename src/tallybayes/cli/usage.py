"""Mistakes in a command's flags, which Typer can word only in English."""

from itertools import pairwise
from typing import Any

import typer
from typer.core import TyperGroup

from tallybayes.errors import OptionError
from tallybayes.language import set_language
from tallybayes.messages import Message

UsageError: Any = typer.BadParameter.__base__  # Typer does not export it.


class Commands(TyperGroup):
    """Under `--lang zh`, a command that cannot be parsed gets its message in Chinese too."""

    def invoke(self, ctx: Any) -> Any:
        is_chinese = ("--lang", "zh") in pairwise(ctx.args) or "--lang=zh" in ctx.args
        try:
            return super().invoke(ctx)
        except UsageError as error:
            if not is_chinese:
                raise
            set_language("zh")
            command = (error.ctx or ctx).command_path
            raise OptionError(
                "{problem} See {command} -h.", problem=_problem(error), command=command
            ) from None


def _problem(error: Any) -> Message:
    name: Any = getattr(error, "option_name", None) or (
        getattr(error, "param", None) and error.param.opts[-1]
    )
    match type(error).__name__:
        case "NoSuchOption":
            return Message("There is no option {name}.", name=name)
        case "MissingParameter":
            return Message("{name} is needed.", name=name if name.startswith("-") else name.upper())
        case "BadParameter" | "BadOptionUsage" if name:
            return Message(
                "{name} needs another value ({cause}).", name=name, cause=error.message.rstrip(".")
            )
    return Message("The command is not right ({cause}).", cause=error.message.rstrip("."))
