"""What the cells of one column mean: missing markers, numbers, dates, categories and labels."""
