"""Writing rows and files."""
