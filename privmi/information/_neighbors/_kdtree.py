"""A compiled k-d tree for the joint distance: the largest of several Euclidean distances.

SciPy's and scikit-learn's trees cannot mix norms in this way. The points are stored with shape
(coordinates, rows), so that the processor can measure several points of a leaf at once.

This folder only makes the estimator fast. To learn the method, read `_kraskov` instead.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from privmi._core.checks import Floats, Ints, Mask
from privmi._core.compiled import compiled

LEAF = 64  # the most points in a leaf, unless they are all equal
# The search never meets NaN, and saying so lets `min` and `max` be single instructions.
kernel = partial(compiled, fastmath={"nnan", "nsz"})
inlined = njit(inline="always")
index: Any = np.uint64  # an unsigned index skips the test for a negative one


class Tree(NamedTuple):
    """Node 0 is the root. A node's two children are ``child[node]`` and the next one."""

    points: Floats  # (coordinates, N), with each node's points side by side
    rows: Ints  # where each point came from
    ends: Mask  # true where a coordinate is the last of its attribute
    start: Ints  # a node holds the points from its start up to its stop
    stop: Ints
    child: Ints  # 0 in a leaf
    parent: Ints
    box: Floats  # (nodes, coordinates, 2): the lowest and highest value in each node
    depth: int


@kernel
def build(points: Floats, ends: Mask, weights: Floats) -> Tree:
    """Split along the widest weighted side, until leaves are small or repeat one point.

    Equal values stay together and keep their order, so heavy ties cost little. `points` is
    reordered in place.
    """
    width, n = points.shape
    rows = np.arange(n)
    start = np.empty(2 * n, np.int64)  # a tree has fewer than 2 n nodes
    stop = np.empty(2 * n, np.int64)
    child = np.empty(2 * n, np.int64)
    parent = np.empty(2 * n, np.int64)
    level = np.empty(2 * n, np.int64)
    box = np.empty((2 * n, width, 2))
    goal = np.empty(n, np.uint32)  # where a split sends each point
    spare = np.empty(n)
    sample = np.empty(9)

    start[0], stop[0], parent[0], level[0] = 0, n, 0, 0
    node, nodes = 0, 1
    while node < nodes:
        # Find the node's box, and its widest side.
        a, b = index(start[node]), index(stop[node])
        widest, axis = 0.0, 0
        for c in range(width):
            low = high = points[c, a]
            for i in range(a, b):
                low, high = min(low, points[c, i]), max(high, points[c, i])
            box[node, c, 0], box[node, c, 1] = low, high
            if (high - low) * weights[c] > widest:
                widest, axis = (high - low) * weights[c], c
        child[node] = 0
        if b - a > LEAF and widest > 0:
            for s in range(9):  # the pivot is the median of nine values
                value = points[axis, start[node] + (2 * s + 1) * np.int64(b - a) // 18]
                for t in range(s):
                    sample[t], value = min(sample[t], value), max(sample[t], value)
                sample[s] = value
            pivot = max(sample[4], np.nextafter(box[node, axis, 0], np.inf))

            # Move the points below the pivot to the left, and make each side a child.
            middle = start[node]
            for i in range(a, b):
                middle += points[axis, i] < pivot
            left, right = start[node], middle
            for i in range(a, b):
                below = points[axis, i] < pivot
                goal[i] = left if below else right
                left, right = left + below, right + 1 - below
            for c in range(width):
                _move(points[c], goal, spare, a, b)
            _move(rows, goal, spare, a, b)
            child[node] = nodes
            start[nodes], stop[nodes] = start[node], middle
            start[nodes + 1], stop[nodes + 1] = middle, stop[node]
            for new in (nodes, nodes + 1):
                parent[new], level[new] = node, level[node] + 1
            nodes += 2
        node += 1
    spans = start[:nodes], stop[:nodes], child[:nodes], parent[:nodes]
    return Tree(points, rows, ends, *spans, box[:nodes], level[nodes - 1])


@inlined
def _move(values: Any, goal: Any, spare: Floats, a: Any, b: Any) -> None:
    """Send each of the values from `a` up to `b` to its goal."""
    for i in range(a, b):
        spare[goal[i]] = values[i]
    for i in range(a, b):
        values[i] = spare[i]
