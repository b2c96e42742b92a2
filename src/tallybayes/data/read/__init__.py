"""Files, frames and arrays are read into batches."""
