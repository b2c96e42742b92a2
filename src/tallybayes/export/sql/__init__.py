"""The graph of a description as one SELECT. Start with `query.py`."""
