"""Random tables of every kind of column, as dicts of lists."""

import math

import numpy as np

AWKWARD_FLOATS = [
    *(-math.inf, -1.7976931348623157e308, -1e308, -1.0, -5e-324, 0.0, 5e-324, 0.1, 1.0),
    *(1.000000001, 1.0000000000000002, 1.0000000000000004, 1e308, 1.7976931348623157e308, math.inf),
]
AWKWARD_INTEGERS = [-(2**63) + 1, -(2**53) - 1, -1, 0, 1_700_000_000, 1_700_000_001]
AWKWARD_INTEGERS += [2**53, 2**53 + 1, 2**53 + 2, 2**63 - 2, 2**63 - 1]


def random_column(random, n, most_labels):
    def some(pool):
        return [pool[i] for i in random.integers(0, len(pool), n)]

    makers = [
        lambda: random.normal(size=n).tolist(),
        lambda: random.integers(-2, 3, n).tolist(),
        lambda: random.integers(0, n, n).tolist(),
        lambda: (random.normal(size=n).round(1) * (random.random(n) < 0.3)).tolist(),
        lambda: (random.integers(-3, 4, n) * (random.random(n) < 0.1) + 7).tolist(),
        lambda: some(AWKWARD_FLOATS),
        lambda: some(AWKWARD_INTEGERS),
        lambda: some([f"v{i}" for i in range(3)]),
        lambda: some([f"v{i}" for i in range(most_labels)]),
    ]
    values = makers[random.integers(len(makers))]()
    share = random.choice([0, 0, 0.1, 0.7])
    return [None if random.random() < share else value for value in values]


def random_table(seed, n, width, n_classes, most_labels=6):
    """Columns and labels. The labels follow the first column in part, so that trees have shape."""
    random = np.random.default_rng(seed)
    columns = {f"x{j}": random_column(random, n, most_labels) for j in range(width)}
    order = sorted(range(n), key=lambda i: (columns["x0"][i] is None, columns["x0"][i] or 0))
    labels = np.empty(n, int)
    labels[order] = np.arange(n) * n_classes // n
    noisy = random.random(n) < random.choice([0.1, 0.5, 1])
    labels[noisy] = random.integers(0, n_classes, noisy.sum())
    return columns, [f"c{label}" for label in labels]


def rows_of(columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
