"""Cut numbers into bins, and find the information in a table of binned counts."""

import numpy as np
from scipy.special import entr

from privmi._core.checks import Floats


def quantile_cuts(values: Floats, n_bins: int) -> Floats:
    """Find the distinct cuts that part the values into about equal shares."""
    below_maximum = values[values < values.max()]
    if below_maximum.size == 0:
        return np.array([])
    cuts = np.quantile(values, np.arange(1, n_bins) / n_bins, method="lower")
    # A cut at the maximum would part nothing, so it moves to the next value down.
    return np.unique(np.minimum(cuts, below_maximum.max()))


def information_in(counts: np.ndarray) -> Floats:
    """Compute H(x) + H(y) - H(x, y), in nats, from counts by x and y in the last two axes."""
    joint = counts / counts.sum(axis=(-2, -1), keepdims=True)
    entropy_x = entr(joint.sum(axis=-1)).sum(axis=-1)
    entropy_y = entr(joint.sum(axis=-2)).sum(axis=-1)
    return entropy_x + entropy_y - entr(joint).sum(axis=(-2, -1))
