"""Errors and notices that are addressed to the user."""

from typing import Any

from tallybayes.messages import Message, Setting


class TallyError(ValueError):
    """The input cannot be used. The message says where, why and what to do.

    It is a template and its values, as for `Message`, and is put into words when it is shown.

    >>> error = DataError("{name} has no header. Say {fix}.", name="a.csv", fix=Setting("header", False))
    >>> print(error)
    a.csv has no header. Say header=False.
    >>> error.remedies
    [Setting(name='header', value=False)]
    """

    def __init__(self, template: str, /, **values: Any) -> None:
        self.message = Message(template, **values)
        super().__init__(self.message)

    @property
    def remedies(self) -> list[Setting]:
        """The options that the message says to set."""
        return self.message.settings


class DataError(TallyError):
    """A file, table or array is broken, ambiguous or past a limit."""


class OptionError(TallyError):
    """An option has a value that makes no sense, or does not belong to the model."""


class ModelError(TallyError):
    """A model cannot be opened, or cannot be changed as asked."""


class TallyWarning(UserWarning):
    """The work was done, but in a way that the user should know about."""


class InputWarning(TallyWarning):
    """Rows were predicted that hold unseen values, empty columns or numbers in another unit."""
