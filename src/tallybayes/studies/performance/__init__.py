"""Studies of how well a model predicts."""
