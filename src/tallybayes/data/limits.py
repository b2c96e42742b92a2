"""The stated limits. Each lies above real use, and input past one is refused before the work starts."""

MAX_COLUMNS = 100_000
"""Columns of a table or frame."""

MAX_SPARSE_COLUMNS = 50_000_000
"""Columns of a sparse file."""

MAX_CLASSES = 10_000

MAX_CELL_BYTES = 16 * 2**20
"""One cell, as UTF-8."""

MAX_ROW_BYTES = 2 * MAX_CELL_BYTES
"""One row of a text file."""

MAX_SHEET_CELLS = 100_000_000
"""A sheet of a workbook, with its empty cells."""

MAX_EMPTINESS = 50
"""Cells for each filled one, in a large table or matrix whose empty cells take memory too."""

MAX_TALLY_CELLS = 250_000_000
"""Classes times categories, or classes times words, in one tally. This bounds a vocabulary's growth."""

MAX_MODEL_BYTES = 8 * 2**30
"""A model file, unpacked."""
