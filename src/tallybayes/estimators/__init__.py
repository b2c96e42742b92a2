"""The scikit-learn classes: thin wrappers over models and training, with no mathematics."""

from tallybayes.report import notebook as notebook  # It registers how results display.
