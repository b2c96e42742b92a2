"""The scorecard: a few bins for each column, and whole points for each bin."""
