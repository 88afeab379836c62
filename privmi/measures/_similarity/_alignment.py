"""Which points a trajectory measure pairs up."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from privmi._core.attributes import Space
from privmi._core.checks import Floats, Ints, positive
from privmi._core.progress import progress_bar
from privmi._core.result import Result
from privmi.measures._similarity._batches import Batch
from privmi.measures._similarity._comparison import Comparison, Settings
from privmi.measures._similarity._inputs import Reader
from privmi.measures._similarity._points import point_distances

Pair = tuple[int, int]


@dataclass(frozen=True, repr=False)
class Alignment(Result):
    """The pairing behind a distance, as `trajectory_alignment` returns it.

    Attributes
    ----------
    measure : str
        The measure that chose the pairs.
    distance : float
        What `trajectory_distance` gives.
    pairs : ndarray of shape (k, 2)
        Row positions (i, j) in `a` and `b`, in order of travel. To draw the alignment,
        join each point i of `a` to its point j of `b`.

    Examples
    --------
    >>> trajectory_alignment([0, 1, 5], [0, 5], "dtw", space="real")
    Alignment(measure=dtw, distance=1, pairs=array of shape (3, 2))
    """

    measure: str
    distance: float
    pairs: Ints


def _warping_path(matrix: Floats) -> list[Pair]:
    """Retrace DTW or discrete Fréchet from the last cell. Every cell on the path is a pair."""
    pairs = []
    i = matrix.shape[0] - 1
    j = matrix.shape[1] - 1
    while i > 0 and j > 0:
        pairs.append((i - 1, j - 1))  # row and column 0 are the border
        neighbors = [(i - 1, j - 1), (i - 1, j), (i, j - 1)]
        i, j = min(neighbors, key=lambda cell: matrix[cell])
    return pairs[::-1]


def _skip_costs(comparison: Comparison, track: int) -> Floats:
    """Return what an edit distance charges for leaving out each point of a track."""
    if comparison.settings.measure == "twed":
        return comparison.timings[track][1]
    cost = 1.0 if comparison.settings.measure == "edr" else 0.0
    return np.full(comparison.lengths[track], cost)


def _matches(matrix: Floats, comparison: Comparison) -> list[Pair]:
    """Retrace LCSS, EDR or TWED from the last cell, and keep the points that match."""
    measure = comparison.settings.measure
    skip_a = _skip_costs(comparison, 0)
    skip_b = _skip_costs(comparison, 1)
    pairs = []
    i = matrix.shape[0] - 1
    j = matrix.shape[1] - 1
    while i > 0 and j > 0:
        if matrix[i, j] == matrix[i - 1, j] + skip_a[i - 1]:
            i -= 1
        elif matrix[i, j] == matrix[i, j - 1] + skip_b[j - 1]:
            j -= 1
        else:
            # A diagonal step can also pass over two points that do not match.
            if measure == "lcss":
                is_match = matrix[i, j] > matrix[i - 1, j - 1]
            elif measure == "edr":
                is_match = matrix[i, j] == matrix[i - 1, j - 1]
            else:
                is_match = True
            i -= 1
            j -= 1
            if is_match:
                pairs.append((i, j))
    return pairs[::-1]


def _best_path(comparison: Comparison, progress: bool) -> tuple[float, list[Pair]]:
    """Fill the whole cost matrix, and retrace the best path through it."""
    n, m = comparison.lengths.tolist()
    matrix = np.empty((n + 1, m + 1))
    batch = Batch(comparison, np.array([1]), total_cells=n * m)
    distance = batch.distances(0, matrix=matrix, progress=progress)[0]
    if comparison.settings.measure in ("dtw", "discrete_frechet"):
        return distance, _warping_path(matrix)
    below, above = comparison.settings.band(n, m)
    filled = matrix[: m + below + 1, : n + above + 1]  # LCSS's band can miss the last cell
    return distance, _matches(filled, comparison)


def _nearest(comparison: Comparison, progress: bool) -> tuple[float, list[Pair]]:
    """Link each point to the other track's nearest, and find the longest link."""
    a, b = comparison.points
    pairs = set()
    longest_from_a = 0.0
    nearest_in_a = np.zeros(len(b), dtype=int)
    gaps_from_b = np.full(len(b), math.inf)
    for i in progress_bar(range(len(a)), "hausdorff", show=progress):
        gaps = point_distances(a[[i]], b, comparison.settings.space)
        pairs.add((i, int(gaps.argmin())))
        longest_from_a = max(longest_from_a, gaps.min())
        nearest_in_a[gaps < gaps_from_b] = i
        gaps_from_b = np.minimum(gaps_from_b, gaps)
    pairs.update((i, j) for j, i in enumerate(nearest_in_a.tolist()))
    return max(longest_from_a, gaps_from_b.max()), sorted(pairs)


def trajectory_alignment(
    a: Any,
    b: Any,
    measure: str,
    *,
    space: Space = "sphere",
    threshold: float | None = None,
    window: int | None = None,
    times: Any = None,
    elapsed: bool = True,
    stiffness: float = 0.001,
    penalty: float = 1.0,
    max_cells: float = 1e8,
    progress: bool = True,
) -> Alignment:
    """Find the pairs of points behind a distance between two trajectories.

    DTW and discrete Fréchet pair every point at least once. LCSS, EDR and TWED list only
    their matches. Hausdorff links each point to its nearest. Of several equally good
    alignments, one is returned.

    Parameters
    ----------
    a, b, space, threshold, window, times, elapsed, stiffness, penalty, progress
        As in `trajectory_distance`.
    measure : str
        Any measure of `trajectory_distance` but ``"frechet"``, whose links end between
        the points.
    max_cells : float, default 1e8
        Refuse at once more pairs of points than this. An alignment keeps 8 bytes for each,
        so the default allows two tracks of 10,000 points, in 0.8 GB.

    Returns
    -------
    Alignment
        The distance and the pairs.

    See Also
    --------
    trajectory_distance : The measures, and their references.

    Examples
    --------
    >>> a = [0, 1, 9, 2]
    >>> b = [0, 1, 2]
    >>> trajectory_alignment(a, b, "lcss", space="real", threshold=0.5).pairs.tolist()
    [[0, 0], [1, 1], [3, 2]]
    """
    if measure == "frechet":
        raise ValueError(
            "measure='frechet' links places between the points, so it has no pairs of "
            "rows. Use 'discrete_frechet'."
        )
    settings = Settings(measure, space, threshold, window, stiffness, penalty)
    comparison = Comparison.read(Reader.of_pair(a, b, space), settings, times, elapsed)

    n, m = comparison.lengths.tolist()
    cells = n if measure == "euclidean" else n * m
    if cells > positive("max_cells", max_cells, or_infinity=True):
        raise ValueError(
            f"Aligning {n:,} points with {m:,} takes a cost matrix of {cells:.3g} cells "
            f"({8e-9 * cells:.3g} GB), past max_cells={max_cells:g}. Thin the tracks, "
            "raise max_cells, or use trajectory_distance, which keeps only two rows."
        )

    if measure == "euclidean":
        gaps = point_distances(comparison.points[0], comparison.points[1], space)
        distance = float(np.linalg.norm(gaps))
        pairs = [(i, i) for i in range(n)]
    elif measure == "hausdorff":
        distance, pairs = _nearest(comparison, progress)
    else:
        distance, pairs = _best_path(comparison, progress)

    # The points are in order of travel. Go back to the rows of the user's frames.
    rows_a, rows_b = comparison.tracks.split(comparison.tracks.rows)
    i, j = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
    return Alignment(measure, float(distance), np.column_stack([rows_a[i], rows_b[j]]))
