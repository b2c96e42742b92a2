"""The model file: named records and migrations."""
