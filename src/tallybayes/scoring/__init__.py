"""The description that every model compiles to, and what is computed from it."""
