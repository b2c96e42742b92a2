"""exp(x) for x <= 0, in a form that the compiler works out for several numbers at once.

The C library's exp takes one number at a time, and would be most of the cost of turning scores into
probabilities. This one agrees with it to the last digit or two.
"""

import math

import numpy as np

from tallybayes.compiled import ordered_kernel

LOWEST = -708.0
"""Below this, the result is 0."""
_ROUNDER = 1.5 * 2**52
"""Adding it rounds a float to a whole number, which then stands in its low bits."""
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
_TAYLOR = tuple(1 / math.factorial(n) for n in range(13, -1, -1))


@ordered_kernel
def exponentiate(values: np.ndarray) -> None:
    """In place, by exp(x) = 2^k exp(r), where r = x - k ln 2 is small enough for a Taylor series."""
    for i in range(len(values)):
        x = LOWEST if values[i] < LOWEST else values[i]
        rounded = np.float64(x * (1 / math.log(2)) + _ROUNDER)
        k = rounded - _ROUNDER
        r, series = x - k * _LN2_HIGH - k * _LN2_LOW, 0.0
        for coefficient in _TAYLOR:
            series = series * r + coefficient
        power = np.int64((rounded.view(np.int64) + 1023) << 52).view(np.float64)
        values[i] = 0.0 if values[i] < LOWEST else series * power
