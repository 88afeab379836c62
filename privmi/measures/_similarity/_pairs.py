"""Measure between all pairs of tracks, in blocks that threads can share."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from privmi._core.checks import Floats, Ints, positive
from privmi._core.progress import progress_bar
from privmi._core.sphere import from_vectors, to_plane
from privmi._core.tracks import Tracks, expand
from privmi.measures._similarity._batches import PLAIN_CELLS, Batch, batch_slices
from privmi.measures._similarity._comparison import Comparison, Settings
from privmi.measures._similarity._points import point_distances

MAX_CELLS = 1e12
FRECHET_COST = 40  # about as many cost matrices as one continuous Fréchet distance fills
FUNCTION_COST = 1000  # a call of a Python function, in compiled cells
MAX_REACH = 500_000  # meters from the center at which `to_plane` stretches by 0.1%
MIN_BLOCK_ROWS = 16
MAX_BLOCKS_A_BATCH = 64


def _check_work(cells: float, settings: Settings, max_cells: float) -> None:
    """Refuse a comparison that would take too long."""
    if settings.measure == "frechet":
        cells *= FRECHET_COST
    if callable(settings.space):
        cells *= FUNCTION_COST
    if cells > positive("max_cells", max_cells, or_infinity=True):
        raise ValueError(
            f"measure={settings.measure!r} would do the work of {cells:.3g} pairs of points "
            f"here, past max_cells={max_cells:g}. Use fewer or thinned trajectories, set a "
            "window if the measure takes one, or raise max_cells."
        )


def _on_plane(vectors: Floats) -> Floats:
    """Project unit vectors to meters around their center, unless that would distort them."""
    points = to_plane(from_vectors(vectors))
    reach = np.hypot(points[:, 0], points[:, 1]).max()
    if reach > MAX_REACH:
        raise ValueError(
            f"measure='frechet' projects to a plane, which holds within "
            f"{MAX_REACH // 1000} km of the center, but a pair of trajectories reaches "
            f"{reach / 1000:,.0f} km from it. Use 'discrete_frechet'."
        )
    return points


def _frechet(comparison: Comparison, i: int, j: int, cells: float, progress: bool) -> float:
    """Find the continuous Fréchet distance between tracks i and j."""
    from privmi.measures._similarity._frechet import frechet  # numba is slow to import

    if np.array_equal(comparison.points[i], comparison.points[j]):
        return 0.0
    points = np.vstack([comparison.points[i], comparison.points[j]])
    if comparison.settings.space == "sphere":
        points = _on_plane(points)
    trip, rows = expand(comparison.lengths[[i, j]])
    pair = Comparison(
        Tracks(points, trip, rows), replace(comparison.settings, space="real")
    )

    # The discrete distance is never below the continuous one.
    discrete = float(Batch(pair, np.array([1]), cells).distances(0)[0])
    a, b = pair.points
    return frechet(a, b, discrete, plain=cells <= PLAIN_CELLS / 10, progress=progress)


def _euclidean(comparison: Comparison, others: np.ndarray, i: int) -> Floats:
    """Compare track i, point by point, with the stacked points of other tracks."""
    space = comparison.settings.space
    if callable(space):
        others = others[0]  # a function takes one track at a time
    return np.linalg.norm(point_distances(comparison.points[i], others, space), axis=-1)


def _distances_to(
    comparison: Comparison, members: Ints, cells: float, progress: bool
) -> Callable[[int], Any]:
    """Return a function that measures from one track to each of `members`."""
    if comparison.settings.measure == "euclidean":
        stacked = np.stack([comparison.points[j] for j in members])
        return partial(_euclidean, comparison, stacked)
    if comparison.settings.measure == "frechet":
        return lambda i: [_frechet(comparison, i, j, cells, progress) for j in members]
    return partial(Batch(comparison, members, cells).distances, progress=progress)


def _blocks(
    n_rows: int, column_lengths: Ints, settings: Settings, mirror: bool
) -> Iterator[tuple[range, slice]]:
    """Cut the result into blocks of (rows, columns). If it is mirrored, cover half of it."""
    height = max(MIN_BLOCK_ROWS, n_rows // MAX_BLOCKS_A_BATCH)
    for columns in batch_slices(column_lengths, settings):
        first_row = columns.start + 1 if mirror else 0
        for top in range(first_row, n_rows, height):
            yield range(top, min(top + height, n_rows)), columns


def _in_threads(
    function: Callable[..., Any], blocks: list[Any], n_jobs: int | None
) -> Iterable[None]:
    """Call `function` on each block, and yield as each is done."""
    if n_jobs == 1 or len(blocks) <= 1:
        return (function(*block) for block in blocks)
    from joblib import Parallel, delayed, effective_n_jobs  # slow to import

    parallel = Parallel(
        effective_n_jobs(n_jobs), backend="threading", return_as="generator"
    )
    return parallel(delayed(function)(*block) for block in blocks)


def all_distances(
    comparison: Comparison,
    rows: Ints,
    columns: Ints | None,
    *,
    max_cells: float,
    n_jobs: int | None,
    progress: bool,
) -> Floats:
    """Measure from each track of `rows` to each of `columns`, or else to each of `rows`."""
    settings = comparison.settings
    symmetric = not callable(settings.space)  # a function may know of one-way streets
    mirror = symmetric and columns is None  # measure each pair once, and copy the result
    if columns is None:
        columns = rows
    cells = comparison.count_cells(rows, columns)
    if mirror:
        cells /= 2
    _check_work(cells, settings, max_cells)

    transposed = symmetric and len(rows) > len(columns)
    if transposed:  # the larger collection fills more lanes
        rows, columns = columns, rows

    # Tracks of similar length share a batch, so go through them from short to long.
    row_order = np.argsort(comparison.lengths[rows], kind="stable")
    column_order = np.argsort(comparison.lengths[columns], kind="stable")
    column_lengths = comparison.lengths[columns[column_order]]
    blocks = list(_blocks(len(rows), column_lengths, settings, mirror))
    distances = np.zeros((len(rows), len(columns)))
    pair_progress = progress and distances.size == 1

    def fill(row_ranks: range, column_ranks: slice) -> None:
        across = column_order[column_ranks]
        measure_from = _distances_to(comparison, columns[across], cells, pair_progress)
        for rank in row_ranks:
            i = row_order[rank]
            results = np.atleast_1d(measure_from(rows[i]))
            if mirror:  # each pair is written once, from the track that ranks higher
                n_lower = rank - column_ranks.start
                distances[i, across[:n_lower]] = results[:n_lower]
                distances[across[:n_lower], i] = results[:n_lower]
            else:
                distances[i, across] = results

    finished = _in_threads(fill, blocks, n_jobs)
    show = progress and len(blocks) > 1
    for _ in progress_bar(finished, settings.measure, total=len(blocks), show=show):
        pass
    return distances.T if transposed else distances
