"""The same neighbor counts as in `_kraskov`, from a tree instead of a matrix.

The tree reorders the rows, and the counts stay in its order, since only their mean matters.
Each search returns that order beside the counts. The tree's distances are all squared.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np

from privmi._core.checks import Floats, Ints
from privmi.information._kraskov import Ball, PaperCounts, RobustCounts, shadow_axes
from privmi.information._neighbors import _kdtree, _queries
from privmi.information._neighbors._kdtree import Tree
from privmi.information._scaling import FAR, Mapped, Scaled

# joblib looks for finished work every 10 ms, which a smaller search cannot win back.
THREADS_FROM = 100_000


def _build_tree(blocks: Sequence[Floats], weights: Sequence[float] | None = None) -> Tree:
    """Build a tree on attributes, each a block of shape (coordinates, rows)."""
    points = np.ascontiguousarray(np.concatenate(blocks))
    widths = [len(block) for block in blocks]
    ends = np.zeros(len(points), dtype=bool)
    ends[np.cumsum(widths) - 1] = True
    if weights is None:
        weights = [1.0] * len(blocks)
    return _kdtree.build(points, ends, np.repeat(weights, widths))


def _run_on_leaves(kernel: Callable[..., None], tree: Tree, *arguments: Any) -> None:
    """Run a search from every leaf. Each leaf fills its own part of the output arrays."""
    leaves = np.flatnonzero(tree.child == 0)
    leaves = leaves[np.argsort(tree.start[leaves])]
    n_threads = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    if len(tree.rows) < THREADS_FROM or n_threads == 1:
        kernel(tree, leaves, *arguments)
        return
    from joblib import Parallel, delayed  # small searches need not wait for this import

    batches = np.array_split(leaves, 4 * n_threads)
    in_threads = Parallel(n_jobs=n_threads, backend="threading")
    in_threads(delayed(kernel)(tree, batch, *arguments) for batch in batches)


def _find_nearest(
    tree: Tree, size: int, limit: float, steps: Floats | None, *, with_rows: bool
) -> tuple[Floats, Any]:
    """Return the distances to each point's `size` nearest points, and perhaps their rows."""
    distances = np.full((size, len(tree.rows)), limit)
    neighbors = np.zeros(distances.shape, np.int64) if with_rows else None
    _run_on_leaves(_queries.nearest, tree, steps, distances, neighbors)
    return distances, neighbors


def _count_within(tree: Tree, inner: Floats, outer: Floats) -> Ball:
    """Count the other points within two squared radii. A negative radius gives -1."""
    counts: Any = np.empty((2, len(inner)), np.int32)
    _run_on_leaves(_queries.count, tree, inner, outer, counts)
    counts -= 1  # a row is not its own neighbor
    return Ball(*counts)


def _count_ball(tree: Tree, radius: Floats, tolerance: float) -> Ball:
    """Count each point's neighbors inside its radius, and those tied at the edge."""
    inner = radius - tolerance
    outer = radius + tolerance
    # These squares keep their sign, so that a negative radius still holds nothing.
    return _count_within(tree, inner * np.abs(inner), outer * np.abs(outer))


def _count_shadow(blocks: Sequence[Floats], radius: Floats, tolerance: float) -> Ball:
    """Count a ball in some attributes only. A single coordinate needs no tree."""
    if len(blocks) > 1 or len(blocks[0]) > 1:
        return _count_ball(_build_tree(blocks), radius, tolerance)
    values = blocks[0][0]
    counts: Any = np.empty((2, len(values)), np.int32)
    _queries.count_on_line(values, np.sort(values), radius, tolerance, counts)
    counts -= 1  # a row is not its own neighbor
    return Ball(*counts)


def robust_counts_in_tree(
    axes: Sequence[Scaled], k: int, estimator: int
) -> tuple[RobustCounts, Ints]:
    """Count as `robust_counts` does, and return the rows that the counts belong to."""
    n = len(axes[0].attribute)
    tolerance = max(axis.tolerance for axis in axes)
    tree = _build_tree([axis.coordinates() for axis in axes])
    blocks = np.split(tree.points, np.flatnonzero(tree.ends)[:-1] + 1)

    # Find the row itself, its k neighbors, and one more that tells whether the k-th is tied.
    squares, neighbors = _find_nearest(tree, k + 2, FAR**2, None, with_rows=estimator == 2)
    previous, radius, following = np.sqrt(squares[k - 1 :], out=squares[k - 1 :])

    # Without a tie, the joint ball has k - 1 rows inside it and one on its edge.
    joint = Ball(inside=np.full(n, k - 1, np.int32), closed=np.full(n, k, np.int32))
    tied = np.minimum(radius - previous, following - radius) <= tolerance
    if tied.any():
        in_own_order = tree._replace(rows=np.arange(n))
        recount = _count_ball(in_own_order, np.where(tied, radius, -1), tolerance)
        np.copyto(joint.inside, recount.inside, where=tied)
        np.copyto(joint.closed, recount.closed, where=tied)

    shadows = [
        _count_shadow([blocks[axis] for axis in subspace], radius, tolerance)
        for subspace in shadow_axes(len(axes))
    ]
    sides = []
    if estimator == 2:
        for axis, block in zip(axes, blocks, strict=True):
            side = axis.between(tree.rows, neighbors[: k + 1]).max(axis=0)
            sides.append(_count_shadow([block], side, tolerance))

    reaches_all = radius == FAR  # no distance is larger than this cap
    for ball in [joint, *shadows, *sides]:
        ball.closed[reaches_all] = n - 1
    return RobustCounts(joint, shadows, sides), tree.rows


def _squared(edges: Floats) -> Floats:
    """Find the smallest floats whose square roots reach `edges`, so that no tie splits."""
    squares = np.nextafter(edges**2, np.inf)
    for _ in range(4):
        lower = np.nextafter(squares, 0)
        squares = np.where(np.sqrt(lower) >= edges, lower, squares)
    return squares


def paper_counts_in_tree(
    axes: Sequence[Mapped], k: int, estimator: int
) -> tuple[PaperCounts, Ints]:
    """Count as `paper_counts` does, and return the rows that the counts belong to."""
    # The kernel takes both step functions in one array, padded with infinity.
    steps = np.full((2, 2, 1 + max(len(axis.knots) for axis in axes)), np.inf)
    for (edges, levels), axis in zip(steps, axes, strict=True):
        edges[: len(axis.knots)] = _squared(axis.edges())
        levels[: len(axis.knots)] = axis.levels

    blocks = [axis.attribute.values.T for axis in axes]
    middle_distances = [axis.edges()[len(axis.knots) // 2] for axis in axes]
    tree = _build_tree(blocks, [1 / distance for distance in middle_distances])
    distances, neighbors = _find_nearest(tree, k + 1, np.inf, steps, with_rows=True)

    # The mapping keeps the order of distances, so a mapped radius has a plain counterpart.
    counts = []
    for (edges, levels), axis, block in zip(steps, axes, blocks, strict=True):
        if estimator == 1:
            first_beyond = np.searchsorted(levels, distances[k], side="left")
        else:
            side = axis.between(tree.rows, neighbors).max(axis=0)
            first_beyond = np.searchsorted(levels, side, side="right")
        reach = np.nextafter(edges[first_beyond], -1)
        ball = _count_within(_build_tree([block[:, tree.rows]]), reach, reach)
        counts.append(np.maximum(ball.closed, 0))
    return PaperCounts(*counts), tree.rows
