"""Moved to `training.model`."""

from tallybayes.training.model import Model

__all__ = ["Model"]
