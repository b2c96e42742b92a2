"""Training the default model: its bins, its combinations and its weights."""
