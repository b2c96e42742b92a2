"""TAN: tree-augmented naive Bayes."""

from tallybayes.models.tan.spec import TanSpec

RECORDS = {"tan": TanSpec}
