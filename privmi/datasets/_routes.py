"""Simulated routes, drawn at random with the step and length of the five stand-ins."""

import numpy as np
import pandas as pd

from privmi._core.checks import Floats, Seed, positive, whole_number
from privmi._core.sphere import from_plane

CENTER = (60.17, 24.83)
START = pd.Timestamp("2017-06-01 08:00", tz="UTC")
STEP_SECONDS = 56
LENGTH_METERS = (4_000, 6_500)


def _walk(n_fixes: int, speed_noise: float, rng: np.random.Generator) -> Floats:
    """Draw one route, in meters east and north of the center."""
    origin = rng.uniform(-1_000, 1_000, size=2)
    length = rng.uniform(*LENGTH_METERS)

    # The heading swings in three slow waves, so routes bend but do not zigzag.
    waves = np.arange(1, 4)
    swing = rng.normal(size=3) / waves
    phase = rng.uniform(0, 2 * np.pi, size=3)
    progress = (np.arange(n_fixes - 1)[:, None] + 0.5) / (n_fixes - 1)
    heading = rng.uniform(0, 2 * np.pi) + np.sum(
        swing * np.sin(np.pi * waves * progress + phase), axis=1
    )

    strides = rng.lognormal(sigma=speed_noise, size=n_fixes - 1)
    strides *= length / strides.sum()
    steps = strides[:, None] * np.column_stack([np.sin(heading), np.cos(heading)])
    return np.cumsum(np.vstack([origin, steps]), axis=0)


def random_routes(
    n_routes: int, *, n_fixes: int = 100, speed_noise: float = 0.05, rng: Seed = None
) -> pd.DataFrame:
    """Simulate gently bending walks of 4 to 6.5 km at nearly constant speed.

    Every route that is drawn is kept, but the settings are **calibrated**. The range of
    lengths and the 56-second step come from `five_routes`, which were fitted to the tables
    of Miche et al., and those two settings decide what rounding does to a route.

    Parameters
    ----------
    n_routes : int
        How many routes. With the same seed, asking for more keeps the first ones.
    n_fixes : int, default 100
        Fixes on each route. The length stays the same, so more fixes make a slower walk.
    speed_noise : float, default 0.05
        The standard deviation of the logarithm of each step's length: 0.05 varies the
        speed by about 5%, and 0 keeps it constant.
    rng : int or numpy.random.Generator, optional
        The source of randomness.

    Returns
    -------
    DataFrame
        Columns ``id`` (1, 2, ...), ``time, lat, lon``.

    Examples
    --------
    >>> routes = random_routes(3, rng=0)
    >>> routes.groupby("id").size().to_dict()
    {1: 100, 2: 100, 3: 100}
    """
    n_routes = whole_number("n_routes", n_routes)
    n_fixes = whole_number("n_fixes", n_fixes, minimum=2)
    if positive("speed_noise", speed_noise, or_zero=True) > 10:
        raise ValueError(
            f"speed_noise is a fraction, such as 0.05, and at most 10; got {speed_noise}."
        )
    generator = np.random.default_rng(rng)
    points = np.vstack([_walk(n_fixes, speed_noise, generator) for _ in range(n_routes)])
    lat, lon = from_plane(points, CENTER).T
    seconds = np.tile(np.arange(n_fixes) * STEP_SECONDS, n_routes)
    return pd.DataFrame(
        {
            "id": np.repeat(np.arange(1, n_routes + 1), n_fixes),
            "time": START + pd.to_timedelta(seconds, unit="s"),
            "lat": lat,
            "lon": lon,
        }
    )
