"""What the default model counts, beyond the cells of single columns."""
