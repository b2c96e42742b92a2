"""Moved to `training.model`."""

from tallybayes.training.model import Spec

__all__ = ["Spec"]
