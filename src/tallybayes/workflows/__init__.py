"""Each job from start to end, for any front end: a function that reads, works and returns a plain result.

A workflow prints nothing. It tells a `Monitor` what it does, and the monitor can stop it.
"""
