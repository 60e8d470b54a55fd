"""Counts the pairs of points that lie close together."""

import numpy as np
from numpy.typing import NDArray


def count_close(points: NDArray[np.float64]) -> int:
    squares = ((points[:, None, :] - points[None, :, :]) ** 2).sum(axis=2)
    return int((squares < 1.0).sum())


print(count_close(np.random.default_rng(1).random((2000, 16))))
