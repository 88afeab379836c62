"""The noisy tables of `synthesize_traces`: all that it learns from the private trips."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from privmi._core.checks import Floats, Ints
from privmi._core.grid import cell_of
from privmi.mechanisms._synthesis._release import Ledger, fit_total
from privmi.mechanisms._synthesis._trips import EvenTrips

# Each table's share of epsilon.
SHARES = {
    "count": 0.02,
    "ends": 0.26,
    "roads": 0.12,
    "headings": 0.14,
    "pairs": 0.24,
    "distance": 0.05,
    "detour": 0.04,
    "hour": 0.04,
    "timing": 0.06,
    "speed": 0.03,
}
SIZE = 32  # pixels along each side of the map; a pixel is the smallest cell
PIXELS = np.column_stack(np.divmod(np.arange(SIZE**2), SIZE))  # each one's row and column
CENTERS = (PIXELS + 0.5) / SIZE
DIRECTIONS = 8
PERIODS = 8  # of the day
DISTANCES = np.linspace(0, 1, 17) ** 2  # edges of bins, as shares of the map's diagonal
DETOURS = np.array([1, 1.1, 1.2, 1.35, 1.5, 1.75, 2, 3, 5])  # length over distance
HOURS = np.arange(25.0)
SPEEDS = np.geomspace(0.5, 64, 15)  # meters a second

# Lists the cells that each trip counts in: one row a trip, with equal weight in each cell.
Rule = Callable[[EvenTrips], Ints]


class Histogram(NamedTuple):
    """A noisy table, with the rule that sorts any trip, real or not, into its cells."""

    rule: Rule
    counts: Floats  # not negative, and adding up to the noisy count
    noise: float  # the scale of the Laplace noise


class Model(NamedTuple):
    """All that is known of the private trips."""

    n_units: float  # the noisy number of people or trips
    histograms: dict[str, Histogram]
    ends: Floats  # for each pixel, its share of starts and ends
    roads: Floats  # for each pixel, its share of travel
    road_zone: Ints  # for each pixel, its zone in the table of headings
    speeds: Floats  # counts between the edges in SPEEDS


class Survey:
    """Makes noisy tables of trips, to which one unit of privacy adds at most 1."""

    def __init__(
        self, trips: EvenTrips, weights: Floats, epsilon: float, ledger: Ledger
    ) -> None:
        self.trips = trips
        self.weights = weights
        self.ledger = ledger
        self.budget = {name: share * epsilon for name, share in SHARES.items()}
        one_cell = np.zeros((len(weights), 1), dtype=np.int64)
        noisy = self.noisy("count", one_cell, 1, self.budget["count"])
        self.count = max(noisy[0], 1)

    def noisy(self, name: str, cells: Ints, size: int, epsilon: float) -> Floats:
        """Spread each trip's weight evenly over its row of `cells`, and add noise."""
        per_trip = cells.shape[1]
        weights = np.repeat(self.weights / per_trip, per_trip)
        return self.ledger.count(name, cells.ravel(), weights, size, epsilon=epsilon)

    def histogram(self, name: str, rule: Rule, size: int) -> Histogram:
        """Count by a rule, and fit the noisy counts to the noisy number of units."""
        epsilon = self.budget[name]
        noisy = self.noisy(name, rule(self.trips), size, epsilon)
        return Histogram(rule, fit_total(noisy, self.count), 1 / epsilon)

    def raster(self, name: str, pixels_of: Rule) -> tuple[Histogram, Floats]:
        """Count in coarse blocks, and then in cells that are finer where blocks are busy.

        Returns the table of cells, and each pixel's share of it.
        """
        epsilon = self.budget[name] / 2
        pixels = pixels_of(self.trips)
        side = 8 if self.count * epsilon >= 300 else 4
        block = cell_of(CENTERS, side)
        coarse = self.noisy(f"{name}, coarse", block[pixels], side**2, epsilon)
        coarse = fit_total(coarse, self.count)

        # Split each block so that a cell holds about five times the scale of the noise.
        wanted = np.sqrt(coarse * epsilon / 5).clip(1, SIZE / side)
        splits = 2 ** np.log2(wanted).round().astype(np.int64)
        parent = np.repeat(np.arange(side**2), splits**2)
        first_cell = np.searchsorted(parent, block)
        cell = first_cell + cell_of(CENTERS * side % 1, splits[block])
        noisy = self.noisy(f"{name}, fine", cell[pixels], len(parent), epsilon)
        counts = np.concatenate(
            [fit_total(noisy[parent == i], total) for i, total in enumerate(coarse)]
        )
        density = (counts / np.bincount(cell))[cell]
        histogram = Histogram(lambda trips: cell[pixels_of(trips)], counts, 1 / epsilon)
        return histogram, density / density.sum()


def measure(survey: Survey, speed: Floats, meters: Floats) -> Model:
    """Take every look at the data. A table's cells depend on earlier noisy tables only."""
    tables = {}
    tables["ends"], ends = survey.raster("ends", end_pixels)
    _, roads = survey.raster("roads", road_pixels)

    # Use as many zones as leave each direction about the scale of the noise.
    n_zones = survey.count * survey.budget["headings"] / DIRECTIONS
    halvings = _halvings(n_zones, limit=8)
    road_zone = zones(roads, halvings, meters)
    rule = partial(heading_cells, zone=road_zone)
    tables["headings"] = survey.histogram("headings", rule, 2**halvings * DIRECTIONS)

    # Use as many zones as leave each pair about three times the scale of the noise.
    n_pairs = survey.count * survey.budget["pairs"] / 3
    halvings = _halvings(math.sqrt(n_pairs), limit=6)
    rule = partial(pair_cells, zone=zones(ends, halvings, meters), n_zones=2**halvings)
    tables["pairs"] = survey.histogram("pairs", rule, 4**halvings)

    # Tie the time of day to the place, with half as many zones.
    halvings = max(halvings - 1, 1)
    rule = partial(timing_cells, zone=zones(ends, halvings, meters))
    tables["timing"] = survey.histogram("timing", rule, 2**halvings * 2 * PERIODS)

    rule = partial(distance_cells, meters=meters)
    tables["distance"] = survey.histogram("distance", rule, len(DISTANCES) - 1)
    rule = partial(detour_cells, meters=meters)
    tables["detour"] = survey.histogram("detour", rule, len(DETOURS) - 1)
    tables["hour"] = survey.histogram("hour", hour_cells, len(HOURS) - 1)

    cells = bin_of(speed, SPEEDS)
    noisy = survey.noisy("speed", cells, len(SPEEDS) - 1, survey.budget["speed"])
    return Model(
        survey.count, tables, ends, roads, road_zone, fit_total(noisy, survey.count)
    )


def _halvings(n_zones: float, limit: int) -> int:
    """Say how often to halve the map, to get about this many zones."""
    return min(max(round(math.log2(n_zones)), 1), limit)


def zones(density: Floats, halvings: int, meters: Floats) -> Ints:
    """Give each pixel a zone, by cutting every zone in two at its median, repeatedly."""
    zone = np.zeros(SIZE**2, dtype=np.int64)
    mass = density + 1e-9  # so that a zone without trips has a median too
    for _ in range(halvings):
        zone *= 2
        for number in np.unique(zone):
            members = np.flatnonzero(zone == number)
            places = CENTERS[members] * meters
            mean = np.average(places, axis=0, weights=mass[members])
            spread = np.average((places - mean) ** 2, axis=0, weights=mass[members])
            _, line = np.unique(places[:, spread.argmax()], return_inverse=True)
            below = np.bincount(line, mass[members]).cumsum()
            cut = np.abs(below - below[-1] / 2).argmin()
            zone[members[line > cut]] += 1
    return zone


def bin_of(values: Floats, edges: Floats) -> Ints:
    """Put each value in one bin. A value beyond the edges goes in the nearest bin."""
    return np.searchsorted(edges[1:-1], values, "right")[:, None]


def _cells(points: Floats, size: int) -> Ints:
    """Find the grid cell of each point of each trip."""
    return cell_of(points.reshape(-1, 2), size).reshape(points.shape[:2])


def end_pixels(trips: EvenTrips) -> Ints:
    """Find the pixels in which each trip starts and ends."""
    return _cells(trips.points[:, [0, -1]], SIZE)


def road_pixels(trips: EvenTrips) -> Ints:
    """Find the pixel of every point of each trip."""
    return _cells(trips.points, SIZE)


def direction_of(moves: Floats) -> Ints:
    """Round each move to a point of the compass, counted clockwise from north."""
    turns = np.arctan2(moves[..., 1], moves[..., 0]) / (2 * np.pi)
    return np.round(turns * DIRECTIONS).astype(np.int64) % DIRECTIONS


def heading_cells(trips: EvenTrips, zone: Ints) -> Ints:
    """Count each step by where it begins, and by its direction."""
    place = zone[road_pixels(trips)[:, :-1]]
    return place * DIRECTIONS + direction_of(np.diff(trips.points, axis=1))


def pair_cells(trips: EvenTrips, zone: Ints, n_zones: int) -> Ints:
    """Count a trip once, by its start zone and its end zone together."""
    start, end = zone[end_pixels(trips)].T
    return (start * n_zones + end)[:, None]


def timing_cells(trips: EvenTrips, zone: Ints) -> Ints:
    """Count a trip twice in its period of the day: leaving a zone, and heading for one."""
    period = bin_of(trips.hour, np.linspace(0, 24, PERIODS + 1))
    zone_and_role = 2 * zone[end_pixels(trips)] + np.arange(2)
    return zone_and_role * PERIODS + period


def distance_cells(trips: EvenTrips, meters: Floats) -> Ints:
    """Bin the distance from start to end, as a share of the map's diagonal."""
    return bin_of(trips.distance(meters) / math.hypot(*meters), DISTANCES)


def detour_cells(trips: EvenTrips, meters: Floats) -> Ints:
    """Bin each trip's length, as a multiple of the distance from start to end."""
    return bin_of(trips.length / np.maximum(trips.distance(meters), 1), DETOURS)


def hour_cells(trips: EvenTrips) -> Ints:
    """Bin the time of day of each trip."""
    return bin_of(trips.hour, HOURS)
