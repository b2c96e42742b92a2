"""The default model: a weighted sum of the evidence of columns, combinations, joint Gaussians and words."""
