"""Studies of the data itself."""
