"""Measure how close released trips come to each real person."""

import numpy as np
import pandas as pd

from privmi._core.checks import Floats, Ints
from privmi.assessment._findings import Findings
from privmi.assessment._intervals import sample_indices
from privmi.assessment._membership import (
    PEOPLE_PER_TARGET,
    View,
    membership,
    nearest_distances,
)
from privmi.assessment._traces._trips import Trips, describe, shared_parts, shared_values

# Each line lists descriptions of a trip that are compared together.
COMPARISONS = [
    ["route"],
    ["origin", "destination"],
    ["shape"],
    ["radii", "fixes"],
    ["start", "end"],
    ["time of day", "duration"],
    ["route", "time of day", "fixes"],
    # Coarse times lose the order of the fixes, which these do not need.
    ["center"],
    ["extent", "fixes"],
]
MAX_SHARED = 0.05


def _check_holdout(before: Trips, holdout: Trips) -> None:
    """Refuse a holdout that shares trips with the original, which would hide copying."""
    scores = shared_values(before, holdout).values()
    is_shared = np.all([s.max(axis=0).toarray() > 0.999 for s in scores], axis=0)
    if is_shared.mean() > MAX_SHARED:
        raise ValueError(
            f"{is_shared.mean():.0%} of holdout's trips are in original too. Set some people "
            "aside before making the release, and pass the rest as original."
        )


def _extents(trips: Trips) -> Floats:
    """Measure how far each trip's fixes lie from its center, on average."""
    offsets = trips.points - trips.means(trips.points)[trips.trip]
    return trips.means(np.linalg.norm(offsets, axis=1, keepdims=True))


def _views(before: Trips, holdout: Trips, after: Trips) -> list[View]:
    descriptions = [
        describe(trips) | {"extent": _extents(trips)} for trips in (before, holdout, after)
    ]
    views = []
    for names in COMPARISONS:
        if all(name in descriptions[-1] for name in names):
            view = View(*(np.hstack([d[name] for name in names]) for d in descriptions))
            views += [view.as_released(), view.rescaled()]
    return views


def _by_person(distances: list[Floats], people: Ints) -> list[Floats]:
    """Score each person by their closest trip, and by their typical one."""
    trips = pd.DataFrame(np.column_stack(distances)).groupby(people)
    return [*trips.min().to_numpy().T, *trips.median().to_numpy().T]


def trace_membership(
    before: Trips, holdout: Trips, after: Trips, n_targets: int, rng: np.random.Generator
) -> Findings:
    """Test whether the release is closer to the original's people than to the holdout's."""
    _check_holdout(before, holdout)
    views = _views(before, holdout, after)
    scores = []
    for trips, points in (
        (before, [view.members for view in views]),
        (holdout, [view.outsiders for view in views]),
    ):
        people = sample_indices(trips.people.max() + 1, PEOPLE_PER_TARGET * n_targets, rng)
        chosen = np.isin(trips.people, people)
        distances = [
            nearest_distances(own[chosen], view.released)
            for own, view in zip(points, views, strict=True)
        ]
        for shared in [*shared_values(trips, after).values(), *shared_parts(trips, after)]:
            distances.append(1 - shared.max(axis=1).toarray().ravel()[chosen].round(7))
        scores.append(_by_person(distances, trips.people[chosen]))
    return membership(scores[0], scores[1], rng, views[0])
