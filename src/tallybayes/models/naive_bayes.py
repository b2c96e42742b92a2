"""Moved to `models.naive.spec`."""

from tallybayes.models.naive.spec import NaiveBayesSpec

__all__ = ["NaiveBayesSpec"]
