"""Put names to released trips by finding the most similar known ones."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from privmi._core.checks import Ints, Seed, has_columns, whole_number
from privmi._core.result import Result
from privmi._core.tracks import Tracks, as_tracks, expand, trip_keys
from privmi.attacks._people import Owners, owner_of, people_of
from privmi.measures import distance_matrix


@dataclass(frozen=True, repr=False)
class Linkage(Result):
    """What `link_tracks` found.

    Attributes
    ----------
    success : float
        The share of targets whose nearest known trip has the same owner. Tied trips share
        the credit, as if one were picked at random.
    chance : float
        The same share when a known trip is picked at random.
    measure : str
        The similarity measure.
    n_points : int or None
        How many fixes stood for each trip, or None if all did.
    n_targets, n_linkable, n_released : int
        The released trips that were tried; those whose owner has a known trip to link to,
        from which the targets were drawn; and all of them.
    links : DataFrame
        One row a target: its ``id`` and ``trip``, the ``guess`` (the first, if several
        tie), the ``distance`` to that guess, and the ``credit`` earned, from 0 to 1.

    Examples
    --------
    >>> trips = pd.DataFrame({"id": ["ann", "bob"], "lat": [1.0, 2.0], "lon": 0.0})
    >>> link_tracks(trips, trips).links["guess"].tolist()
    ['ann', 'bob']
    """

    success: float
    chance: float
    measure: str
    n_points: int | None
    n_targets: int
    n_linkable: int
    n_released: int
    links: pd.DataFrame = field(compare=False)


def _thinned(
    frame: pd.DataFrame, tracks: Tracks, trips: Ints, n_points: int | None
) -> pd.DataFrame:
    """Take some trips, each as `n_points` fixes at even steps from end to end."""
    lengths = tracks.lengths[trips]
    if n_points is None:
        trip, place = expand(lengths)
    else:
        trip, step = expand(np.full(len(trips), n_points))
        place = np.rint(step * (lengths[trip] - 1) / (n_points - 1)).astype(np.int64)
    first_fix = tracks.first_fixes[trips]
    rows = tracks.rows[first_fix[trip] + place]
    return frame.filter(["time", "lat", "lon"]).iloc[rows].assign(id=trip)


def _same_trips(
    released: pd.DataFrame, owner: Ints, known: pd.DataFrame, known_owner: Ints
) -> Ints:
    """Find the known trip with each released one's owner and label, or -1 if none has.

    Both frames have one row for each trip.
    """
    has_columns("With same_trip=False, known", known, ["trip"])
    has_columns("With same_trip=False, released", released, ["trip"])
    known_keys = zip(known_owner, known["trip"], strict=True)
    place = {key: index for index, key in enumerate(known_keys)}
    return np.array(
        [place.get(key, -1) for key in zip(owner, released["trip"], strict=True)]
    )


def link_tracks(
    known: pd.DataFrame,
    released: pd.DataFrame,
    *,
    measure: str = "hausdorff",
    owners: Owners = None,
    same_trip: bool = True,
    n_points: int | None = 32,
    max_targets: int | None = 500,
    rng: Seed = None,
    **options: Any,
) -> Linkage:
    """Give each released trip the name on the most similar known trip, and keep score.

    The attack reads positions (and times, for TWED), never the released ids. Rows need not
    correspond. Against noise on each fix, call `smooth_traces` on the release first.
    Time grows with `max_targets`, the number of known trips, and the square of `n_points`.

    Parameters
    ----------
    known, released : DataFrame
        The adversary's named traces, and the release: ``id, lat, lon``, and optionally
        ``trip`` and ``time``.
    measure : str, default "hausdorff"
        As in `privmi.trajectory_distance`.
    owners : dict or Series, optional
        The id in `known` behind each released id, if they differ. It only scores guesses.
    same_trip : bool, default True
        If False, a released trip may not be linked to the known trip with the same owner
        and ``trip``. The adversary must then recognize habits, from other journeys.
    n_points : int or None, default 32
        Reduce each trip to this many of its fixes, evenly spaced in its sequence, and
        repeated if it has fewer. None uses all fixes.
    max_targets : int or None, default 500
        Try a random sample of this many released trips, if there are more. None tries all.
        The known trips are never sampled, as fewer suspects would flatter the attack.
    rng : int or Generator, optional
        Draws that sample.
    **options
        Passed to `privmi.distance_matrix`, such as ``threshold`` or ``progress``.

    Returns
    -------
    Linkage
        The success rate beside its chance level, the sampling, and each guess.

    References
    ----------
    Ma, Yau, Yip and Rao (2010). Privacy Vulnerability of Published Anonymous Mobility
    Traces. ACM MobiCom.

    Examples
    --------
    >>> known = pd.DataFrame({"id": ["ann", "bob"], "lat": [1.0, 2.0], "lon": 0.0})
    >>> released = pd.DataFrame({"id": ["x", "y"], "lat": [2.1, 0.9], "lon": 0.0})
    >>> linkage = link_tracks(known, released, owners={"x": "bob", "y": "ann"})
    >>> linkage.success, linkage.chance
    (1.0, 0.5)
    """
    if n_points is not None:
        n_points = whole_number("n_points", n_points, minimum=2)
    person, people = people_of("known", known)
    pseudonym, pseudonyms = people_of("released", released)
    known_tracks = as_tracks("known", known)
    released_tracks = as_tracks("released", released)

    # From here on, the first row of each trip stands for it.
    known_rows = known_tracks.rows[known_tracks.first_fixes]
    released_rows = released_tracks.rows[released_tracks.first_fixes]
    trips = released.iloc[released_rows]
    known_owner = person[known_rows]
    owner = owner_of(pseudonyms, people, owners)[pseudonym[released_rows]]

    # A trip can be linked if its owner has a known trip that is not barred.
    barred_trip = np.full(len(trips), -1)
    if not same_trip:
        barred_trip = _same_trips(trips, owner, known.iloc[known_rows], known_owner)
    n_barred = np.where(barred_trip >= 0, 1, 0)
    n_right = np.where(owner >= 0, np.bincount(known_owner)[owner], 0) - n_barred
    n_suspects = len(known_owner) - n_barred
    linkable = np.flatnonzero(n_right > 0)
    if not len(linkable):
        raise ValueError(
            "With same_trip=False there is nothing to link: nobody in released has another "
            "trip in known. Give more trips, or leave same_trip=True."
        )
    targets = linkable
    if max_targets is not None and len(linkable) > whole_number("max_targets", max_targets):
        shuffled = np.random.default_rng(rng).permutation(linkable)
        targets = np.sort(shuffled[:max_targets])

    distances = distance_matrix(
        _thinned(released, released_tracks, targets, n_points),
        measure,
        others=_thinned(known, known_tracks, np.arange(len(known_owner)), n_points),
        **options,
    )
    is_barred = barred_trip[targets, None] == np.arange(len(known_owner))
    distances[is_barred] = np.inf
    least = distances.min(axis=1, keepdims=True)
    is_nearest = distances <= least * (1 + 1e-9)  # rounded tracks tie up to float noise
    is_right = owner[targets, None] == known_owner
    credit = (is_nearest & is_right).sum(axis=1) / is_nearest.sum(axis=1)
    guess = people[known_owner[is_nearest.argmax(axis=1)]]

    links = trips[trip_keys(trips)].iloc[targets].reset_index(drop=True)
    return Linkage(
        success=float(credit.mean()),
        chance=float(np.mean(n_right[targets] / n_suspects[targets])),
        measure=measure,
        n_points=n_points,
        n_targets=len(targets),
        n_linkable=len(linkable),
        n_released=len(trips),
        links=links.assign(guess=guess, distance=least[:, 0], credit=credit),
    )
