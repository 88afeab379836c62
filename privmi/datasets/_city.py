"""A simulated city of commuters, whose homes and workplaces are known."""

from typing import Literal, NamedTuple, overload

import numpy as np
import pandas as pd

from privmi._core.checks import Floats, Ints, Seed, whole_number
from privmi._core.sphere import EARTH_RADIUS
from privmi._core.tracks import expand

#: The southwest and northeast corners, as (lat, lon), of the city of `commuters`.
CITY_BOUNDS = ((0.0, 0.0), (0.1, 0.1))

# The map is the same for every seed. It is drawn in kilometers north and east of the
# southwest corner, which lies on the equator, where a degree is as wide as it is tall.
_KM_PER_DEGREE = np.radians(EARTH_RADIUS) / 1000
_SIDE = CITY_BOUNDS[1][0] * _KM_PER_DEGREE
_AVENUES = np.array([1.2, 2.9, 4.4, 5.9, 7.0, 8.5, 10.0])
_GPS_ERROR_KM = 0.01
_ERRAND_CHANCE = 0.2
_FIRST_DAY = pd.Timestamp("2024-01-01", tz="UTC")
# A day has up to four drives: to work, back home, to a shop, and back home again.
_USUAL_HOURS = np.array([8, 17, 19, 21])


class _District(NamedTuple):
    north: float
    east: float
    spread: float
    share: float  # of the people


_RESIDENTIAL = [
    _District(north=1.8, east=2.0, spread=0.6, share=0.25),
    _District(north=8.8, east=1.9, spread=0.7, share=0.20),
    _District(north=9.2, east=7.0, spread=0.6, share=0.20),
    _District(north=1.9, east=8.6, spread=0.6, share=0.20),
    _District(north=5.0, east=1.6, spread=0.5, share=0.10),
    _District(north=5.5, east=5.5, spread=2.2, share=0.05),
]
_BUSINESS = [
    _District(north=5.2, east=5.0, spread=0.45, share=0.6),
    _District(north=6.8, east=9.0, spread=0.35, share=0.25),
    _District(north=2.6, east=5.2, spread=0.3, share=0.15),
]
_SHOPPING = [
    _District(north=7.2, east=4.2, spread=0.15, share=0.5),
    _District(north=3.4, east=7.2, spread=0.15, share=0.3),
    _District(north=3.2, east=3.0, spread=0.15, share=0.2),
]


def _addresses(districts: list[_District], n: int, rng: np.random.Generator) -> Floats:
    """Draw `n` addresses, in kilometers north and east."""
    table = pd.DataFrame(districts)
    chosen = table.iloc[rng.choice(len(table), size=n, p=table["share"])]
    spots = rng.normal(chosen[["north", "east"]], chosen[["spread"]])
    # Reflecting at the city limits keeps the addresses distinct; clipping would not.
    return _SIDE - np.abs(_SIDE - np.abs(spots))


def _nearest_avenue(kilometers: Floats) -> Floats:
    """Move each coordinate to that of the nearest avenue."""
    gaps = np.abs(kilometers[:, None] - _AVENUES)
    return _AVENUES[gaps.argmin(axis=1)]


def _route_corners(start: Floats, end: Floats) -> Floats:
    """List the five corners of each route, one route after another.

    A driver joins the nearest north-south avenue, follows it to the east-west avenue
    nearest the destination, follows that one, and turns off.
    """
    first_avenue = _nearest_avenue(start[:, 1])
    second_avenue = _nearest_avenue(end[:, 0])
    joins = np.column_stack([start[:, 0], first_avenue])
    turns = np.column_stack([second_avenue, first_avenue])
    leaves = np.column_stack([second_avenue, end[:, 1]])
    return np.stack([start, joins, turns, leaves, end], axis=1).reshape(-1, 2)


def _drive(start: Floats, end: Floats, km_per_minute: Floats) -> tuple[Ints, Ints, Floats]:
    """Follow the avenues, and return each fix's trip, minute and position."""
    corners = _route_corners(start, end)
    # Laying all routes end to end lets one interpolation place every fix.
    stretches = np.abs(np.diff(corners, axis=0)).sum(axis=1)
    odometer = np.append(0, stretches.cumsum())
    at_start = odometer[0::5]
    at_end = odometer[4::5]

    n_fixes = np.ceil((at_end - at_start) / km_per_minute).astype(np.int64) + 1
    trip, minute = expand(n_fixes)

    driven = np.minimum(at_start[trip] + minute * km_per_minute[trip], at_end[trip])
    north = np.interp(driven, odometer, corners[:, 0])
    east = np.interp(driven, odometer, corners[:, 1])
    return trip, minute, np.column_stack([north, east])


@overload
def commuters(
    n_people: int, *, days: int = ..., return_places: Literal[False] = ..., rng: Seed = ...
) -> pd.DataFrame: ...
@overload
def commuters(
    n_people: int, *, days: int = ..., return_places: Literal[True], rng: Seed = ...
) -> tuple[pd.DataFrame, pd.DataFrame]: ...
def commuters(
    n_people: int, *, days: int = 5, return_places: bool = False, rng: Seed = None
) -> pd.DataFrame | tuple[pd.DataFrame, pd.DataFrame]:
    """Simulate people who drive between home and work in an imaginary city.

    Each day, everyone drives to work at about 08:00 and home at about 17:00. On one
    evening in five they also drive to a shop and back. Routes follow a grid of avenues,
    with one fix a minute and 10 m of GPS error on each axis. The city is 11 km square
    and lies within ``CITY_BOUNDS``, where UTC is local time. Its map does not depend on
    the seed, so two seeds give two samples of the same population.

    Parameters
    ----------
    n_people : int
        How many people live in the city.
    days : int, default 5
        How many days to record, from 1 January 2024.
    return_places : bool, default False
        Whether to return each person's true home and workplace too.
    rng : int or Generator, optional
        The source of randomness.

    Returns
    -------
    traces : DataFrame
        Columns ``id, trip, time, lat, lon``, in order of person and time. People and
        trips are numbered from 0, and no two people share a trip number.
    places : DataFrame
        Only if `return_places`: ``home_lat, home_lon, work_lat, work_lon``, by ``id``.

    Examples
    --------
    >>> traces, places = commuters(3, days=2, return_places=True, rng=0)
    >>> list(traces.columns), places.shape
    (['id', 'trip', 'time', 'lat', 'lon'], (3, 4))
    """
    n_people = whole_number("n_people", n_people)
    days = whole_number("days", days)
    rng = np.random.default_rng(rng)
    home = _addresses(_RESIDENTIAL, n_people, rng)
    work = _addresses(_BUSINESS, n_people, rng)
    shop = _addresses(_SHOPPING, n_people, rng)
    habit = rng.uniform(-1, 1, n_people)  # hours earlier or later than most people

    commutes = np.ones((n_people, days), dtype=bool)
    shops = rng.random((n_people, days)) < _ERRAND_CHANCE
    is_driven = np.stack([commutes, commutes, shops, shops], axis=-1)
    person, day, drive = np.nonzero(is_driven)  # one entry for each trip

    stops = np.stack([home, work, home, shop, home], axis=1)
    hour = _USUAL_HOURS[drive] + habit[person] + rng.uniform(-0.2, 0.2, len(drive))
    speed = rng.uniform(0.35, 0.55, len(drive))
    trip, minute, spots = _drive(stops[person, drive], stops[person, drive + 1], speed)

    spots = np.clip(rng.normal(spots, _GPS_ERROR_KM), 0, _SIDE)
    lat, lon = (spots / _KM_PER_DEGREE).round(6).T
    departure = ((24 * day + hour) * 3600).astype(np.int64)
    time = _FIRST_DAY + pd.to_timedelta(departure[trip] + 60 * minute, unit="s")
    traces = pd.DataFrame(
        {"id": person[trip], "trip": trip, "time": time, "lat": lat, "lon": lon}
    )
    if not return_places:
        return traces
    columns = ["home_lat", "home_lon", "work_lat", "work_lon"]
    places = pd.DataFrame(np.hstack([home, work]) / _KM_PER_DEGREE, columns=columns)
    return traces, places.rename_axis("id")
