"""How far apart trajectories are."""

from typing import Any

import numpy as np

from privmi._core.attributes import Space
from privmi._core.checks import Floats, check_n_jobs, positive
from privmi.measures._similarity._comparison import Comparison, Settings
from privmi.measures._similarity._inputs import Reader
from privmi.measures._similarity._pairs import MAX_CELLS, all_distances


def trajectory_distance(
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
    max_cells: float = MAX_CELLS,
    progress: bool = True,
) -> float:
    """Measure how far apart two trajectories are.

    Memory grows with the lengths of the tracks, and time with their product.

    Parameters
    ----------
    a, b : array_like with one row a point, or DataFrame
        On the sphere, (lat, lon) in degrees, or a frame with those columns. In other
        spaces, a frame's point is all its columns but ``id``, ``trip``, ``time`` and
        ``step``. A frame is read in order of ``time``, or else of ``step``, if it has one.
    measure : str
        ``"euclidean"``
            The root of the summed squared distances, point by point. Needs equal lengths.
        ``"hausdorff"``
            The farthest that any point is from the other track's nearest point.
        ``"discrete_frechet"``
            The longest link in the best pairing that keeps both tracks in order.
        ``"frechet"``
            The same along straight lines between the points, to about ten digits. On the
            sphere, the pair is projected to a plane around its centroid. Tracks that reach
            over 500 km from there are refused; within that, distances stretch by at most
            0.1%, and a step of 100 km strays about 10 m from its great circle.
        ``"dtw"``
            Dynamic time warping: the sum of the links (not squared) in the best pairing.
        ``"twed"``
            The time warp edit distance, which also charges for differences in time.
        ``"lcss"``
            One minus the longest common subsequence's share of the shorter track.
        ``"edr"``
            The edit distance on real sequences: a count of edits, not normalized.
    space : {"sphere", "real", "time", "category"} or callable, default "sphere"
        The distance between two points: meters along the great circle; the straight line,
        in any number of dimensions; seconds between datetimes (of a frame, its ``time``
        column); 0 for equal labels and 1 otherwise; or a function ``space(u, v)`` of a
        point of `a` and a point of `b`, such as a route's length on a road map.
    threshold : float, optional
        LCSS and EDR need this: points match if they are at most this far apart. For
        categories it is 0 by default. The other measures do not read it.
    window : int, optional
        Pair point i with point j only if ``abs(i - j) <= window``, which also saves time.
        DTW, discrete Fréchet, TWED and EDR must reach both ends, so for them the band is
        widened, toward the longer track, by the difference in length. LCSS takes it as
        it is, and the other measures refuse it.
    times : pair of array_like, optional
        For TWED, the datetimes or seconds of each track's points. By default these come
        from the frames' ``time`` columns, or else are 0, 1, 2, ...
    elapsed : bool, default True
        For TWED, count time from each track's own start. If False, compare clock times.
    stiffness : float, default 0.001
        For TWED, the distance charged for each second of difference (ν).
    penalty : float, default 1.0
        For TWED, the distance charged for each deleted point (λ).
    max_cells : float, default 1e12
        Refuse at once any work beyond this many pairs of points, such as two tracks of a
        million points. A pair counts 40 times for ``"frechet"``, which goes over them
        many times, and 1,000 times if `space` is a function.
    progress : bool, default True
        Show a progress bar when a run takes over a second.

    Returns
    -------
    float
        In the units of `space`, except for LCSS (0 to 1) and EDR (edits).

    See Also
    --------
    distance_matrix : All pairs at once, several times faster for each.
    trajectory_alignment : Which points were paired.

    References
    ----------
    Alt, H. and Godau, M. (1995). Computing the Fréchet distance between two polygonal
    curves. International Journal of Computational Geometry & Applications 5, 75–91.

    Eiter, T. and Mannila, H. (1994). Computing discrete Fréchet distance. Report CD-TR
    94/64, TU Vienna.

    Sakoe, H. and Chiba, S. (1978). Dynamic programming algorithm optimization for spoken
    word recognition. IEEE Transactions on Acoustics, Speech, and Signal Processing 26(1),
    43–49. (DTW and its window.)

    Marteau, P.-F. (2009). Time warp edit distance with stiffness adjustment for time series
    matching. IEEE Transactions on Pattern Analysis and Machine Intelligence 31(2), 306–318.

    Vlachos, M., Kollios, G. and Gunopulos, D. (2002). Discovering similar multidimensional
    trajectories. International Conference on Data Engineering, 673–684. (LCSS.)

    Chen, L., Özsu, M. T. and Oria, V. (2005). Robust and fast similarity search for moving
    object trajectories. ACM SIGMOD International Conference on Management of Data, 491–502.
    (EDR.)

    Examples
    --------
    >>> a = [(0, 0), (1, 0), (2, 0), (3, 0), (4, 0)]
    >>> b = [(0, 1), (4, 1)]
    >>> round(trajectory_distance(a, b, "dtw", space="real"), 4)
    7.0645
    >>> trajectory_distance(a, b, "edr", space="real", threshold=1.2)
    3.0
    >>> round(trajectory_distance([(40.70, -74.0)], [(40.71, -74.0)], "hausdorff"))
    1112
    """
    settings = Settings(measure, space, threshold, window, stiffness, penalty)
    comparison = Comparison.read(Reader.of_pair(a, b, space), settings, times, elapsed)
    distances = all_distances(
        comparison,
        np.array([0]),
        np.array([1]),
        max_cells=max_cells,
        n_jobs=1,
        progress=progress,
    )
    return float(distances[0, 0])


def distance_matrix(
    trajectories: Any,
    measure: str,
    *,
    others: Any = None,
    space: Space = "sphere",
    threshold: float | None = None,
    window: int | None = None,
    times: Any = None,
    elapsed: bool = True,
    stiffness: float = 0.001,
    penalty: float = 1.0,
    max_cells: float = MAX_CELLS,
    max_entries: float = 4e8,
    n_jobs: int | None = None,
    progress: bool = True,
) -> Floats:
    """Measure between all pairs of trajectories, in one collection or across two.

    Parameters
    ----------
    trajectories : sequence of array_like or DataFrame, or one DataFrame of traces
        A long frame holds one trajectory for each ``id`` and ``trip``. They are taken in
        order of first appearance, as ``frame[["id", "trip"]].drop_duplicates()`` has them.
    measure : str
        As in `trajectory_distance`.
    others : like `trajectories`, optional
        A second collection, to measure to.
    space, threshold, window, elapsed, stiffness, penalty
        As in `trajectory_distance`.
    times : sequence of array_like, optional
        For TWED on arrays, the times of each of `trajectories`, then of each of `others`.
    max_cells : float, default 1e12
        Refuse at once any work beyond this many pairs of points, counted as in
        `trajectory_distance`. All pairs of 7,000 tracks of 200 points just fit.
    max_entries : float, default 4e8
        Refuse at once a larger result. The default allows 20,000 by 20,000, or 3.2 GB.
    n_jobs : int, optional
        The number of threads, or -1 for one a core. By default there is one, unless
        ``joblib.parallel_config`` says otherwise. The result does not depend on it.
    progress : bool, default True
        Show a progress bar when a run takes over a second.

    Returns
    -------
    ndarray
        A row for each of `trajectories`, and a column for each of `others` or, without
        those, for each of `trajectories` again.

    See Also
    --------
    trajectory_distance : The measures, and their references.

    Examples
    --------
    >>> tracks = [[0, 1, 2], [0, 2], [5, 6, 7]]
    >>> distance_matrix(tracks, "discrete_frechet", space="real")
    array([[0., 1., 5.],
           [1., 0., 5.],
           [5., 5., 0.]])
    >>> distance_matrix([[5, 7]], "dtw", others=tracks, space="real")
    array([[14., 10.,  1.]])
    """
    settings = Settings(measure, space, threshold, window, stiffness, penalty)
    check_n_jobs(n_jobs)
    reader = Reader(space)
    rows = reader.add_many("trajectories", trajectories)
    columns = None if others is None else reader.add_many("others", others)

    n_columns = len(rows) if columns is None else len(columns)
    n_entries = len(rows) * n_columns
    if n_entries > positive("max_entries", max_entries, or_infinity=True):
        raise ValueError(
            f"A matrix of {len(rows):,} by {n_columns:,} would take "
            f"{8e-9 * n_entries:.3g} GB, past max_entries={max_entries:g}. Compare "
            "fewer trajectories at a time, or raise max_entries."
        )
    comparison = Comparison.read(reader, settings, times, elapsed)
    return all_distances(
        comparison, rows, columns, max_cells=max_cells, n_jobs=n_jobs, progress=progress
    )
