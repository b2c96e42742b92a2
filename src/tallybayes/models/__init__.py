"""Options, fitted models, their scorers and explanations, and the model file."""
