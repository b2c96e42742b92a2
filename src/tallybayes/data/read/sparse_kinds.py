"""Sparse matrices that say what their numbers are, since a plain one is taken for counts.

SciPy keeps a matrix's class when rows are chosen from it, so the kind survives a split.
"""

from scipy.sparse import csr_array


class NumericSparse(csr_array):
    """Measurements, most of which are zero."""

    column_kind = "numeric"


class BinarySparse(csr_array):
    """Marks of presence."""

    column_kind = "binary"


SPARSE_TYPES = {"count": csr_array, "numeric": NumericSparse, "binary": BinarySparse}
