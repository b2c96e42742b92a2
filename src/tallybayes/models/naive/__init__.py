"""Naive Bayes, for mixed columns and in scikit-learn's five forms."""
