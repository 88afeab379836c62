"""What analysts can still learn from traces: where trips pass, start and end, and when."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from privmi._core.checks import Floats, Ints
from privmi._core.resampling import space_evenly
from privmi._core.sphere import centroid, to_plane
from privmi.assessment._fidelity import N_ROUNDS, Errors, fidelity
from privmi.assessment._findings import Findings, not_measured
from privmi.assessment._intervals import sample_indices
from privmi.assessment._traces._trips import DAY, Trips

MAX_TRIPS = 10_000
POINTS_PER_ROUTE = 32
QUERIES_PER_ROUND = 40
RADII = (0.04, 0.2)  # as shares of the longer side of the original's area
N_ZONES = 4  # along each side
N_HOURS = 24


class Sample(NamedTuple):
    """Some trips, on a plane in meters."""

    routes: Floats  # trips × points × 2
    hours: Ints | None


def _sample(trips: Trips, chosen: Ints, center: Floats) -> Sample:
    """Put equally many points at even steps along the `chosen` trips, which are sorted."""
    is_chosen = np.isin(trips.trip, chosen)
    points = to_plane(trips.positions[is_chosen], center)
    renumbered = np.searchsorted(chosen, trips.trip[is_chosen])
    routes, _ = space_evenly(points, renumbered, POINTS_PER_ROUTE)
    first = trips.first_fixes[chosen]
    hours = (trips.seconds[first] % DAY * N_HOURS // DAY).astype(np.int64)
    return Sample(routes, hours if trips.has_times else None)


def _uniform(n_trips: int, corners: Floats, rng: np.random.Generator) -> Sample:
    """Draw straight trips between random places, at random hours."""
    starts, ends = rng.uniform(corners[0], corners[1], size=(2, n_trips, 2))
    routes = np.linspace(starts, ends, POINTS_PER_ROUTE, axis=1)
    return Sample(routes, rng.integers(N_HOURS, size=n_trips))


def _closest_approaches(routes: Floats, centers: Floats) -> Floats:
    """Measure how near each trip comes to each center."""
    squares = np.full((len(routes), len(centers)), np.inf)
    for step in range(POINTS_PER_ROUTE):
        np.minimum(squares, cdist(routes[:, step], centers, "sqeuclidean"), out=squares)
    return np.sqrt(squares)


def _journeys(routes: Floats, corners: Floats) -> Floats:
    """Mark each trip's pair of zones. Places outside the area have a zone of their own."""
    ends = (routes[:, [0, -1]] - corners[0]) / (corners[1] - corners[0])
    cells = np.floor(ends * N_ZONES).astype(np.int64)
    is_inside = ((cells >= 0) & (cells < N_ZONES)).all(axis=-1)
    zones = np.where(is_inside, cells[..., 0] * N_ZONES + cells[..., 1], N_ZONES**2)
    n_zones = N_ZONES**2 + 1
    return np.eye(n_zones**2, dtype=bool)[zones[:, 0] * n_zones + zones[:, 1]]


def _errors(marked: list[Floats], halves: Floats, queries: list[slice]) -> Errors:
    """Compare the shares of trips that carry each mark, in each round."""
    real, released, uniform = marked

    def error(first: Floats, second: Floats) -> float:
        return float(np.abs(first.mean(axis=0) - second.mean(axis=0)).sum())

    rounds = [
        [
            error(real[:, marks], released[:, marks]),
            error(real[is_first, marks], real[~is_first, marks]),
            error(real[:, marks], uniform[:, marks]),
        ]
        for is_first, marks in zip(halves, queries, strict=True)
    ]
    return Errors(*np.transpose(rounds))


def trace_fidelity(before: Trips, after: Trips, rng: np.random.Generator) -> Findings:
    """Compare four statistics, between uniform trips and a second real sample."""
    center = centroid(before.positions)
    chosen = sample_indices(len(before), MAX_TRIPS, rng)
    people = np.unique(before.people[chosen], return_inverse=True)[1]
    if people.max() == 0:
        return not_measured("fidelity", "It needs two people or more in the original.")
    real = _sample(before, chosen, center)
    released = _sample(after, sample_indices(len(after), MAX_TRIPS, rng), center)
    points = real.routes.reshape(-1, 2)
    corners = np.quantile(points, [0.005, 0.995], axis=0) + np.array([[-1], [1]])
    uniform = _uniform(MAX_TRIPS // 5, corners, rng)
    samples = [real, released, uniform]
    halves = np.array(
        [rng.permutation(people.max() + 1)[people] % 2 == 0 for _ in range(N_ROUNDS)]
    )

    # Half of the circles lie anywhere in the area, and half where the real trips are.
    n_queries = N_ROUNDS * QUERIES_PER_ROUND
    anywhere = rng.uniform(corners[0], corners[1], size=(n_queries // 2, 2))
    centers = rng.permutation(np.vstack([anywhere, rng.choice(points, n_queries // 2)]))
    own_queries = [slice(first, None, N_ROUNDS) for first in range(N_ROUNDS)]
    everything = [slice(None)] * N_ROUNDS
    approaches = [_closest_approaches(sample.routes, centers) for sample in samples]
    statistics = []
    for radius in np.multiply(RADII, np.ptp(corners, axis=0).max()):
        visits = [meters <= radius for meters in approaches]
        statistics.append(_errors(visits, halves, own_queries))
    journeys = [_journeys(sample.routes, corners) for sample in samples]
    statistics.append(_errors(journeys, halves, everything))
    hours = [
        np.eye(N_HOURS, dtype=bool)[uniform.hours if sample.hours is None else sample.hours]
        for sample in samples
    ]
    statistics.append(_errors(hours, halves, everything))
    note = (
        "Fidelity is the mean of four scores: trips through small and through large circles, "
        "origins with destinations, and start hours. Each is 100% for the error of a second "
        "real sample, and 0% for that of uniformly random trips."
    )
    return fidelity(statistics, note)
