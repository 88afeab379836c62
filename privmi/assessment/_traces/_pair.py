"""Find which original trip each released trip came from."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse

from privmi._core.checks import Ints
from privmi.assessment._pairing import CONTRADICTED, Pairing, is_contradicted
from privmi.assessment._request import Request
from privmi.assessment._traces._trips import Trips, as_records, shared_values

PLACES = ["route"]
TIMES = ["start", "duration", "fixes"]
NOT_PAIRED = (
    "The released trips could not be matched with the original ones. Say who is who with "
    "same_order or owners. "
    "A synthetic release has no owners, and is attacked through a holdout."
)
OTHER_TRIPS = (
    "The release's trips do not correspond one to one with the original's by {}. If it was "
    "sorted, say who is who with owners. If trips were cut or joined, number the original's "
    "trips alike."
)
TRIPS_UNKNOWN = (
    "owners says whose the trips are, but not which is which. Add the columns released_trip "
    "and original_trip."
)


def _by_rows(before: Trips, after: Trips) -> Ints | None:
    """Pair trips that hold the same rows, if they all do."""
    sources = np.empty(len(after), dtype=np.int64)
    sources[after.trip_of_row] = before.trip_of_row
    return sources if (sources[after.trip_of_row] == before.trip_of_row).all() else None


def _by_values(scores: sparse.csr_array) -> Ints | None:
    """Pair each released trip with the one original that shares the most exact values."""
    by_released = scores.T.tocsr()
    best = by_released.max(axis=1).toarray().ravel()
    is_best = by_released.data >= np.repeat(best, np.diff(by_released.indptr)) - 1e-9
    if (best == 0).any() or is_best.sum() > len(best):
        return None
    return by_released.indices[is_best].astype(np.int64)


def _by_labels(
    original: pd.DataFrame, released: pd.DataFrame, keys: list[str]
) -> Ints | None:
    """Pair trips that agree in the columns `keys`, if each released one has one partner."""
    # A missing column counts as all "1", as it does in the readers.
    known = pd.MultiIndex.from_frame(original.reindex(columns=keys, fill_value="1"))
    wanted = pd.MultiIndex.from_frame(released.reindex(columns=keys, fill_value="1"))
    if known.has_duplicates:
        return None
    sources = known.get_indexer(wanted)
    return sources if (sources >= 0).all() else None


def _original_labels(before: Trips, after: Trips, owners: pd.DataFrame) -> pd.DataFrame:
    """Translate the released trips' labels by the table of owners."""
    labels = after.labels.reindex(columns=["id", "trip"], fill_value="1")
    keys = list(owners.filter(like="released"))
    named = labels.add_prefix("released_").merge(owners, on=keys, how="left")
    is_known = named["original_id"].isin(before.labels.get("id", ["1"]))
    if not is_known.all():
        raise ValueError(
            f"owners leads {np.sum(~is_known):,} released trip(s) to no id of original, the "
            f"first with the id {labels['id'][is_known.argmin()]!r}. List them all."
        )
    trips = named.get("original_trip", labels["trip"])
    return pd.DataFrame({"id": named["original_id"], "trip": trips})


def _proposals(
    before: Trips, after: Trips, same_order: bool, owners: pd.DataFrame | None
) -> Iterator[tuple[str, Ints | None]]:
    """Yield each way to pair the trips, with the best evidence first."""
    if owners is not None:
        labels = _original_labels(before, after, owners)
        if "original_trip" in owners:
            yield "owners", _by_labels(before.labels, labels, ["id", "trip"])
    if same_order:
        yield "same_order", _by_rows(before, after)
    for evidence, scores in shared_values(before, after).items():
        yield evidence, _by_values(scores)
    if owners is not None:
        yield "owners", _by_labels(before.labels, labels, ["id", "trip"])
        yield "owners", _by_labels(before.labels, labels, ["id"])
    else:
        yield "id and trip labels", _by_labels(before.labels, after.labels, ["id", "trip"])
        yield "trip labels", _by_labels(before.labels, after.labels, ["trip"])


def _is_credible(before: Trips, after: Trips, method: str, sources: Ints) -> bool:
    """Tell whether a proposed pairing survives the checks against the data."""
    if method.startswith("unchanged"):  # these are an attack too, so they hide no risk
        return True
    # No noise changes how many fixes a trip has, so the same numbers must be in their places.
    lengths = before.lengths[sources]
    if (lengths != after.lengths).any() and sorted(lengths) == sorted(after.lengths):
        return False
    # Times and places are tested apart, since shared hours must not vouch for a wrong route.
    for names in [PLACES, TIMES] if after.has_times else [PLACES]:
        original = as_records(before, names).round(3)
        released = as_records(after, names).round(3)
        if is_contradicted(original, released, sources, before.people):
            return False
    return True


def _mostly_shows(released: pd.Series, original: pd.Series) -> bool:
    """Tell whether most labels begin or end with their originals, as ``user_12`` does."""
    pairs = zip(released, original, strict=True)
    shows = [new.startswith(old) or new.endswith(old) for new, old in pairs]
    return bool(np.mean(shows) > 0.5)


def _conditions(before: Trips, after: Trips, sources: Ints | None) -> tuple[str, ...]:
    """Name the original's labels that tell people apart, and that the release still shows."""
    conditions = []
    for key, original in before.labels.items():
        if original.nunique() < 2 or not (key == "id" or original.is_unique):
            continue
        if sources is None:
            is_shown = key in after.labels and after.labels[key].isin(original).mean() > 0.5
        else:
            is_shown = any(
                _mostly_shows(released, original.iloc[sources])
                for _, released in after.labels.items()
            )
        if is_shown:
            conditions.append(f"the original values of {key!r}")
    return tuple(conditions)


def pair(before: Trips, after: Trips, request: Request) -> Pairing:
    """Take the first pairing that the data does not contradict.

    Synthetic trips are often numbered as real ones are, so there labels prove nothing.
    """
    why_missing = NOT_PAIRED if request.owners is None else TRIPS_UNKNOWN
    for method, sources in _proposals(before, after, request.same_order, request.owners):
        if request.may_be_synthetic and method.endswith("labels"):
            continue
        is_stated = method == "same_order" or (method == "owners" and sources is not None)
        if sources is None or len(np.unique(sources)) < len(sources):
            if is_stated:
                why_missing = OTHER_TRIPS.format(method)
        elif _is_credible(before, after, method, sources):
            return Pairing(sources, method, conditions=_conditions(before, after, sources))
        elif is_stated:
            why_missing = CONTRADICTED.format(method)
    conditions = () if request.may_be_synthetic else _conditions(before, after, None)
    return Pairing(why_missing=why_missing, conditions=conditions)
