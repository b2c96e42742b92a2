"""The command that repeats each result."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from tallybayes.app.storage import StoredFile
from tallybayes.app.workspace import Data, Trained
from tallybayes.command_line import flag_words, shell_line
from tallybayes.messages import Setting, language


def command(name: str, *words: str) -> str:
    """A whole line, which answers in the page's language."""
    return shell_line(["tallybayes", name, *["--lang", language()] * (language() != "en"), *words])


def flags(settings: Mapping[str, Any]) -> list[str]:
    """The words for those settings that have a value."""
    given = [Setting(name, value) for name, value in settings.items() if value not in (None, "")]
    return [word for setting in given for word in flag_words(setting)]


def reading(data: Data) -> list[str]:
    """The file, and the flags that read it in the same way."""
    options = {each.name: getattr(data.options, each.name) for each in fields(data.options)}
    markers, _continuous = options.pop("missing"), options.pop("continuous")
    words = [data.file.name if isinstance(data.file, StoredFile) else data.file.path, *flags(options)]
    for name, values in markers.items():
        words += [word for value in values for word in flags({"missing": {name: value}})]
    return words


def learning(trained: Trained, name: str, *words: str, tested: bool = False) -> str:
    """A command that takes the training data and the model's options."""
    assert trained.data is not None
    assert trained.choice is not None
    choice = trained.choice
    settings = {"model": choice.model} | choice.options | (choice.testing if tested else {})
    return command(name, *reading(trained.data), *flags(settings), *words)


def training(trained: Trained) -> list[str]:
    """The command that writes the model's file, unless it came from one."""
    return [learning(trained, "train", "-o", trained.file_name)] if trained.data else []


def using(trained: Trained, name: str, *words: str) -> list[str]:
    """A command that takes the model's file, after the one that writes it."""
    return [*training(trained), command(name, trained.file_name, *words)]


def explaining(trained: Trained) -> list[str]:
    """A column whose name has an equals sign goes by its number."""
    values, pairs = trained.sample.values, []
    filled = {name: value for name, value in values.items() if value} or dict.fromkeys(list(values)[:1], "")
    for name, value in filled.items():
        if "=" in name or "＝" in name:
            name = str([column.name for column in trained.model.schema.single_columns].index(name) + 1)
        pairs.append(f"{name}={value}")
    return using(trained, "explain", *["--"] * any(pair.startswith("-") for pair in pairs), *pairs)


def testing(trained: Trained) -> list[str]:
    assert trained.predictions is not None
    return using(trained, "evaluate", "--test", *reading(trained.predictions))


def predicting(trained: Trained, output: str) -> list[str]:
    assert trained.predictions is not None
    reasons = flags({"reasons": trained.predictions.answers.reasons or None})
    return using(trained, "predict", *reading(trained.predictions), *reasons, "-o", output)
