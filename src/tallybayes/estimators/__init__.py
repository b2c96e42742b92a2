"""The scikit-learn classes: thin wrappers over models and training, with no mathematics."""

from tallybayes import display
from tallybayes.report import notebook

display.register(notebook.html_of)
