"""Measure what released traces kept, and how far they moved."""

import numpy as np
import pandas as pd

from privmi._core.checks import Floats, Ints
from privmi._core.sphere import from_vectors, great_circle
from privmi.assessment._findings import Findings, Measure, not_measured
from privmi.assessment._pairing import Pairing
from privmi.assessment._request import Request
from privmi.assessment._traces._information import distinct_fixes, information
from privmi.assessment._traces._statistics import trace_fidelity
from privmi.assessment._traces._trips import Trips


def _coverage(before: Trips, after: Trips) -> float:
    """Give the share released. Dropping or cutting trips lowers it; thinning does not."""
    n_before = sum(len(fixes) for fixes in distinct_fixes(before))
    n_after = sum(len(fixes) for fixes in distinct_fixes(after))
    total_time = before.durations.sum()
    share_of_time = after.durations.sum() / total_time if total_time else 0.0
    return min(len(after) / len(before), max(n_after / n_before, share_of_time), 1.0)


def _fingerprints(trips: Trips, numbers: Ints) -> pd.Series:
    """Hash each fix's time and place together with the number given for its trip."""
    fixes = [numbers[trips.trip], trips.seconds, trips.positions]
    return pd.util.hash_pandas_object(pd.DataFrame(np.column_stack(fixes)), index=False)


def _displacements(before: Trips, after: Trips, sources: Ints) -> Floats:
    """Measure from each released fix to where its trip was at the released time."""
    true_points = [
        before.place_at(source, after.seconds[after.fixes_of(trip)])
        for trip, source in enumerate(sources)
    ]
    meters = great_circle(from_vectors(np.concatenate(true_points)), after.positions)
    # An unchanged fix is not displaced, even if its trip has another at the same instant.
    true_fixes = _fingerprints(before, np.arange(len(before)))
    return np.where(_fingerprints(after, sources).isin(true_fixes), 0.0, meters)


def _distortion(before: Trips, after: Trips, pairing: Pairing) -> Findings:
    """Average the meters between each released fix and the truth at its time."""
    if pairing.sources is None or not after.has_times:
        why = pairing.why_missing or "The release has no times."
        return not_measured("distortion", why, unit="m", needs="trips")
    meters = _displacements(before, after, pairing.sources).mean()
    return Findings({"distortion": Measure.without_interval(meters, "m", "trips")})


def measure(
    before: Trips,
    after: Trips,
    pairing: Pairing,
    request: Request,
    rng: np.random.Generator,
) -> Findings:
    """Take every measure of traces that needs no attack."""
    findings = Findings({"coverage": Measure.without_interval(_coverage(before, after))})
    if (len(before), len(before.seconds)) != (len(after), len(after.seconds)):
        note = (
            f"The original has {len(before.seconds):,} fixes in {len(before):,} trips, and "
            f"the release {len(after.seconds):,} in {len(after):,}."
        )
        findings |= Findings(notes=(note,))
    findings |= trace_fidelity(before, after, rng)
    if pairing.is_known or not request.may_be_synthetic:
        findings |= information(before, after, pairing.sources, rng, request.progress)
    return findings | _distortion(before, after, pairing)
