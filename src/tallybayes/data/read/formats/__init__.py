"""One reader for each file format. A reader finds names and cells; what the cells mean is decided later."""
