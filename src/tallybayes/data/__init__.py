"""Files, frames and arrays become a `Source` of typed batches under one `Schema`."""
