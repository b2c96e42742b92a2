"""AODE: averaged one-dependence estimators."""

from tallybayes.models.aode.spec import AodeSpec

__all__ = ["RECORDS", "AodeSpec"]

RECORDS = {"aode": AodeSpec}
