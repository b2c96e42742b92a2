"""A model's description, written for other engines: SQL, ONNX and Excel. Start with `formats.py`."""
