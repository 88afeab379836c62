"""Pairs of numbers or labels, each with the formula for its mutual information."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import digamma, gammaln, ndtr

from privmi._core.bins import information_in
from privmi._core.checks import Floats

# Numerical integration uses this grid. Its spacing divides half of every rounding step.
SPACING = 0.005
GRID = np.arange(-8, 8, SPACING) + SPACING / 2


class Sampler(NamedTuple):
    """The true mutual information in nats, and a function that draws `n` pairs."""

    truth: float
    draw: Callable[[int, Generator], tuple[Any, Any]]


def gaussian(r: float, width: int = 1) -> Sampler:
    """Make x and y normal, with `width` independent columns of correlation `r` each."""

    def draw(n: int, rng: Generator) -> tuple[Floats, Floats]:
        shape = (n,) if width == 1 else (n, width)
        x = rng.normal(size=shape)
        noise = rng.normal(size=shape)
        return x, r * x + np.sqrt(1 - r**2) * noise

    return Sampler(width / 2 * np.log(1 / (1 - r**2)), draw)


def warped(
    base: Sampler, warp_x: Callable[..., Any], warp_y: Callable[..., Any] | None = None
) -> Sampler:
    """Pass x and y through one-to-one maps, which keep the information."""
    warp_y = warp_y or warp_x

    def draw(n: int, rng: Generator) -> tuple[Any, Any]:
        x, y = base.draw(n, rng)
        return warp_x(x), warp_y(y)

    return Sampler(base.truth, draw)


def half_cube(values: Floats) -> Floats:
    """Stretch the tails, by raising each value's size to the power 1.5."""
    return values * np.sqrt(np.abs(values))


def wiggle(values: Floats) -> Floats:
    """Add two waves that are too gentle to change the values' order."""
    return values + 0.4 * np.sin(values) + 0.15 * np.sin(3.3 * values)


def swiss_roll(values: Floats) -> Floats:
    """Wind normal values along a spiral in the plane."""
    angle = 1.5 * np.pi * (1 + 2 * ndtr(values))
    return np.column_stack([angle * np.cos(angle), angle * np.sin(angle)])


def uniform_noise(half_width: float) -> Sampler:
    """Make x uniform from 0 to 1, and add uniform noise to get y."""

    def draw(n: int, rng: Generator) -> tuple[Floats, Floats]:
        x = rng.random(n)
        return x, x + rng.uniform(-half_width, half_width, n)

    if half_width <= 0.5:
        return Sampler(half_width - np.log(2 * half_width), draw)
    return Sampler(1 / (4 * half_width), draw)


def student(degrees: int, r: float) -> Sampler:
    """Divide two normals by one random scale, which gives heavy tails and adds information."""
    normal = gaussian(r)

    def draw(n: int, rng: Generator) -> tuple[Floats, Floats]:
        x, y = normal.draw(n, rng)
        scale = np.sqrt(rng.chisquare(degrees, n) / degrees)
        return x / scale, y / scale

    def term(dimensions: int) -> float:
        half = (degrees + dimensions) / 2
        return gammaln(half) - half * digamma(half)

    from_shared_scale = term(0) - 2 * term(1) + term(2)
    return Sampler(normal.truth + from_shared_scale, draw)


def rounded(r: float, step: float, *, both: bool = True) -> Sampler:
    """Round x, and by default y, of two correlated normals to multiples of `step`."""
    normal = gaussian(r)

    def draw(n: int, rng: Generator) -> tuple[Floats, Floats]:
        x, y = normal.draw(n, rng)
        x = np.round(x / step) * step
        if both:
            y = np.round(y / step) * step
        return x, y

    # The weights have one row for each y of the grid, and one column for each rounded x.
    steps_to_edge = np.ceil(8 / step)
    edges = (np.arange(-steps_to_edge, steps_to_edge + 2) - 0.5) * step
    y = GRID[:, None]
    chance_of_x_given_y = np.diff(ndtr((edges - r * y) / np.sqrt(1 - r**2)))
    weights = chance_of_x_given_y * np.exp(-(y**2) / 2)
    if both:
        weights = pd.DataFrame(weights).groupby(np.round(GRID / step)).sum().to_numpy()
    return Sampler(float(information_in(weights)), draw)


def _labels(codes: Any) -> pd.Series:
    return pd.Series(codes, dtype="category")


def noisy_channel(n_labels: int, kept: float) -> Sampler:
    """Make y a copy of the label x with the chance `kept`, and a random label otherwise."""

    def draw(n: int, rng: Generator) -> tuple[pd.Series, pd.Series]:
        x, random_label = rng.integers(n_labels, size=(2, n))
        y = np.where(rng.random(n) < kept, x, random_label)
        return _labels(x), _labels(y)

    weights = kept * np.eye(n_labels) + (1 - kept) / n_labels
    return Sampler(max(0, float(information_in(weights))), draw)


def normal_classes(n_classes: int, spacing: float) -> Sampler:
    """Make x a class, and y a normal value whose mean moves by `spacing` for each class."""

    def draw(n: int, rng: Generator) -> tuple[pd.Series, Floats]:
        x = rng.integers(n_classes, size=n)
        return _labels(x), spacing * x + rng.normal(size=n)

    y = np.arange(-8, spacing * n_classes + 8, SPACING)
    means = spacing * np.arange(n_classes)[:, None]
    weights = np.exp(-((y - means) ** 2) / 2)
    return Sampler(float(information_in(weights)), draw)


def zero_inflated(r: float) -> Sampler:
    """Make x and y both 0 in half of the rows, and correlated lognormals in the others."""
    normal = gaussian(r)

    def draw(n: int, rng: Generator) -> tuple[Floats, Floats]:
        x, y = normal.draw(n, rng)
        is_kept = rng.integers(2, size=n)
        return np.exp(x) * is_kept, np.exp(y) * is_kept

    return Sampler(np.log(2) + normal.truth / 2, draw)
