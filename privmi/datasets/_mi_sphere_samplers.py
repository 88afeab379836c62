"""Pairs with positions on the Earth, each with the formula for its mutual information."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import ndtri

from privmi._core.checks import Floats
from privmi._core.sphere import (
    EARTH_RADIUS,
    destination,
    from_plane,
    from_vectors,
    wrap_position,
)
from privmi.datasets._mi_samplers import Sampler, gaussian, rounded


def _positions(degrees: Floats) -> pd.DataFrame:
    return pd.DataFrame(degrees, columns=["lat", "lon"])


def _times(hours: Floats) -> pd.Series:
    start = pd.Timestamp("2020-01-01", tz="UTC")
    return pd.Series(start + pd.to_timedelta(hours, unit="h"))


def von_mises_fisher(kappa: float) -> Sampler:
    """Make x uniform on the sphere, and scatter y around it with concentration `kappa`."""

    def draw(n: int, rng: Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
        x = from_vectors(rng.normal(size=(n, 3)))
        uniform = rng.uniform(np.exp(-2 * kappa), 1, n)
        angle = np.arccos(1 + np.log(uniform) / kappa)
        bearing = rng.uniform(0, 360, n)
        y = destination(x, bearing, angle * EARTH_RADIUS)
        return _positions(x), _positions(y)

    return Sampler(np.log(kappa / np.sinh(kappa)) + kappa / np.tanh(kappa) - 1, draw)


def globe_and_time(r: float) -> Sampler:
    """Let time follow the height of a uniform point along a tilted axis.

    That height is itself uniform, so the inverse normal CDF makes it a normal value.
    """
    tilted_axis = [1 / 3, 2 / 3, 2 / 3]

    def draw(n: int, rng: Generator) -> tuple[pd.DataFrame, pd.Series]:
        vectors = rng.normal(size=(n, 3))
        height = vectors @ tilted_axis / np.linalg.norm(vectors, axis=1)
        normal_height = ndtri((height + 1) / 2)
        hours = r * normal_height + np.sqrt(1 - r**2) * rng.normal(size=n)
        return _positions(from_vectors(vectors)), _times(hours)

    return Sampler(gaussian(r).truth, draw)


def _on_the_map(base: Sampler, to_degrees: Callable[[Floats], Floats]) -> Sampler:
    """Make x one coordinate of a position, beside an unrelated one, and make y a time."""

    def draw(n: int, rng: Generator) -> tuple[pd.DataFrame, pd.Series]:
        x, y = base.draw(n, rng)
        unrelated = rng.normal(size=n)
        points = np.column_stack([x, unrelated])
        return _positions(to_degrees(points)), _times(y)

    return Sampler(base.truth, draw)


def around(center: tuple[float, float], r: float) -> Sampler:
    """Scatter positions by about 50 km around `center`, with time following one axis."""

    def to_degrees(points: Floats) -> Floats:
        return from_plane(50_000 * points, center)

    return _on_the_map(gaussian(r), to_degrees)


def rounded_at_antimeridian(r: float) -> Sampler:
    """Put positions on a grid of 0.01° that crosses longitude 180, which time follows."""

    def to_degrees(points: Floats) -> Floats:
        lat = points[:, 1] / 25 - 17
        lon = points[:, 0] / 25 + 180
        return wrap_position(np.column_stack([lat, lon]).round(2))

    return _on_the_map(rounded(r, 0.25, both=False), to_degrees)
