"""Names for the kinds of numpy array that the computations pass around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Codes = NDArray[np.intp]
"""Groups numbered from 0."""
Mask = NDArray[np.bool_]
