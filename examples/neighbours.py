"""Counts the pairs of points that lie close together. Any argument chooses the faster way."""

import sys

import numpy as np


def count_at_once(points: np.ndarray) -> int:
    squares = ((points[:, None, :] - points[None, :, :]) ** 2).sum(axis=2)
    return int((squares < 1.0).sum())


def count_by_product(points: np.ndarray) -> int:
    norms = (points**2).sum(axis=1)
    squares = norms[:, None] - 2 * points @ points.T + norms
    return int((squares < 1.0).sum())


count = count_by_product if len(sys.argv) > 1 else count_at_once
print(count(np.random.default_rng(1).random((2000, 16))))
