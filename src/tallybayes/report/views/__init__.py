"""Each study's result as a section: what it says in words, its tables, and how to draw it."""
