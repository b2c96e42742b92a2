"""The scikit-learn classes: thin wrappers over models and training, with no mathematics."""
