import os
import threading

import numpy as np


class Model:
    def __init__(self):
        self.field = np.ones(500_000)
        self.other = np.ones(500_000)

    def step(self, part):
        self.field += self.other  # large
        part += part  # small
        return (self.field + self.other  # continued
+ self.other)


def multiply(matrix):
    return matrix @ matrix  # product in a thread


tiny = np.ones(4)
text = """
for a string: (
"""
for _ in range(60_000):  # short lines
    y = tiny[0] * 2.0
    z = y + y

model = Model()
for _ in range(40):
    model.step(np.ones(5_000))
x = np.ones(500_000)
for _ in range(40): x = np.sqrt(x * x + 1.0)  # behind a for
for _ in range(40):
    print(x.sum())

square = np.ones((600, 600))
square @ square  # product
thread = threading.Thread(target=multiply, args=(np.ones((500, 500)),))
thread.start()
thread.join()

if os.fork() == 0:
    x *= 2.0  # child
    os._exit(0)
os.wait()
