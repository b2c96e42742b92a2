"""TAN: tree-augmented naive Bayes."""

from tallybayes.models.tan.spec import TanSpec

__all__ = ["RECORDS", "TanSpec"]

RECORDS = {"tan": TanSpec}
