"""AODE: averaged one-dependence estimators."""

from tallybayes.models.aode.spec import AodeSpec

RECORDS = {"aode": AodeSpec}
