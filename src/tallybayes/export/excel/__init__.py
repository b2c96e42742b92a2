"""A description as a workbook with live formulas. Start with `workbook.py`."""
