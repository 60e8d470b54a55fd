import numpy as np

points = np.ones((1500, 3))
for _ in range(4):
    distances = ((points[:, None] - points[None, :]) ** 2).sum(-1)  # temporary-array

grid = np.ones((10_000, 500))
sums = np.zeros(10_000)
for column in range(12 * 500):
    sums += grid[:, column % 500]  # axis-order

total = 0.0
for step in range(4_000_000):  # interpreter-loop
    total += step * 0.5
