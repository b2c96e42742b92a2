"""Schema inference: what each column is, told from its cells."""
