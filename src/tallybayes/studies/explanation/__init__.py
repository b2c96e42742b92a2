"""Studies of why a model predicts what it does."""
