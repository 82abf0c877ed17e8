"""A sweep with NumPy: the share of the unit cube that its inscribed ball fills, for each number of dimensions."""

import random

import numpy as np

reducers = 0
POINTS_AT_ONCE = 100_000


def map(line, task):
    dimensions = int(line)
    # `random` is seeded for each task, so a task that runs again on another PC draws the same numbers.
    generator = np.random.default_rng(random.getrandbits(128))
    shares = []
    for _ in range(int(task.params.get("rounds", 10))):
        points = generator.uniform(-1, 1, (POINTS_AT_ONCE, dimensions))
        shares.append(np.mean(np.sum(points**2, axis=1) <= 1))
    yield dimensions, np.round(np.mean(shares), 2)
