"""From options and a source of rows to a model: passes, folds, threads and clusters."""
