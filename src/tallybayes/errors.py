"""Errors and notices that are addressed to the user."""


class TallyError(ValueError):
    """The input cannot be used. The message says where, why and what to do."""


class DataError(TallyError):
    """A file, table or array is broken, ambiguous or past a limit."""


class OptionError(TallyError):
    """An option has a value that makes no sense, or does not belong to the model."""


class ModelError(TallyError):
    """A model cannot be opened, or cannot be changed as asked."""


class TallyWarning(UserWarning):
    """The work was done, but in a way that the user should know about."""
