"""Look for known people in a released table."""

from collections.abc import Hashable
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from privmi._core.cells import is_scale
from privmi._core.checks import Floats, Ints, quoted
from privmi._core.codes import one_row_each
from privmi.assessment._findings import Findings, Measure, not_measured
from privmi.assessment._intervals import sample_indices, success_rate
from privmi.assessment._linkage import Candidates, guess, link
from privmi.assessment._membership import (
    PEOPLE_PER_TARGET,
    View,
    membership,
    nearest_distances,
)
from privmi.assessment._pairing import Pairing
from privmi.assessment._request import Request
from privmi.assessment._tables._clues import has_known_cells, table_clues, value_clue
from privmi.assessment._tables._columns import Column, Numbers, read_column
from privmi.assessment._tables._table import Table, as_points

MAX_CATEGORIES = 50  # a sensitive column with more distinct numbers holds amounts
MAX_NEW_LABELS = 0.01  # as a share of the released rows


def _secrets(table: Table) -> list[Column]:
    """List the sensitive columns whose values can be guessed right or wrong."""
    columns = [table.columns[name] for name in table.roles.sensitive]
    return [
        column
        for column in columns
        if not isinstance(column, Numbers) or column.original.width <= MAX_CATEGORIES
    ]


def _guesses_right(
    table: Table,
    column: Column,
    sources: Ints | None,
    targets: Ints,
    guessed_rows: Ints,
    rng: np.random.Generator,
) -> Floats:
    """Tell for each target whether the commonest secret in the guessed class is theirs."""
    before, after = column.drawn(rng)
    codes = pd.factorize(np.concatenate([before, after]), use_na_sentinel=False)[0]
    original, released = np.split(codes, [len(before)])
    is_comparable = sources is not None and column.is_readable
    true = original[sources] if is_comparable else released
    counts = sparse.csr_array((np.ones(len(released)), (table.classes, released)))
    commonest = np.ravel(counts.argmax(axis=1))
    is_right = commonest[table.classes[guessed_rows]] == true[targets]
    # A suppressed secret was drawn at random, and so tells no more than guessing does.
    is_told = column.row_widths[guessed_rows] < 1
    return np.where(is_told, is_right, _chance_of_guessing(column))


def _chance_of_guessing(column: Column) -> float:
    return float(np.bincount(column.original.codes).max() / len(column.original.codes))


def _inference(
    table: Table,
    sources: Ints | None,
    targets: Ints,
    guessed_rows: Ints,
    rng: np.random.Generator,
) -> Findings:
    """Guess the sensitive values, and report the column where that gains the most."""
    rates = []
    for column in _secrets(table):
        successes = _guesses_right(table, column, sources, targets, guessed_rows, rng)
        rate = success_rate(successes)
        if len(targets) == len(table.rows):
            rate = Measure.exact(rate.value)
        rates.append(rate._replace(baseline=_chance_of_guessing(column)))
    if not rates:
        return Findings()
    return Findings({"inference": max(rates, key=lambda rate: rate.value - rate.baseline)})


def _share_of_classes(table: Table) -> float:
    """Give the risk from an adversary who knows each person's class, which none can beat.

    One guess in each class is right, on average. For k-anonymity that is at most 1/k.
    """
    return float(table.classes.max() + 1) / len(table.rows)


def _known_class(table: Table, pairing: Pairing, rng: np.random.Generator) -> Findings:
    risk = Measure.exact(_share_of_classes(table), needs="" if pairing.truthful else "rows")
    risk = risk._replace(baseline=1 / len(table.rows))
    everyone = np.arange(len(table.rows))
    inference = _inference(table, pairing.sources, everyone, everyone, rng)
    return Findings({"known_class": risk}) | inference


def _linkage(
    table: Table, sources: Ints, request: Request, rng: np.random.Generator
) -> Findings:
    """Run the learned attack, and the plain one that takes the nearest row."""
    targets = np.argsort(sources)[sample_indices(len(sources), request.n_targets, rng)]
    classes = table.classes
    candidates = Candidates(one_row_each(classes), np.bincount(classes), classes)
    plain_clues = [value_clue(column, sources) for column in table.identifiers]

    def total_gap(known: Ints, rows: Ints) -> Floats:
        return np.asarray(sum(clue(known, rows) for clue in plain_clues))

    learn_clues = partial(table_clues, table.identifiers, sources)
    attacks = {
        "linkage": link(learn_clues, sources, targets, candidates, rng, request.progress),
        "nearest_row": guess(total_gap, targets, candidates),
    }
    measures = {}
    for name, guesses in attacks.items():
        rate = success_rate(guesses.successes)
        value, low, high = np.minimum(rate[:3], _share_of_classes(table)).tolist()
        measures[name] = Measure(value, low, high, 1 / len(sources), needs="rows")
    best = max(attacks.values(), key=lambda guesses: guesses.successes.mean())
    note = f"The attacks look for {len(targets):,} of the {len(sources):,} people released."
    inference = _inference(table, sources, targets, best.records, rng)
    return Findings(measures, (note,)) | inference


def _check_holdout(table: Table, holdout: pd.DataFrame, names: list[Hashable]) -> None:
    """Refuse a holdout that shares rows with the original, which would hide copying."""
    both = pd.concat([table.original[names], holdout[names]])
    rows = pd.util.hash_pandas_object(both, index=False)
    original = rows.iloc[: len(table.original)]
    shared = rows.iloc[len(table.original) :].isin(original).mean()
    by_chance = original.duplicated(keep=False).mean()
    margin = 4 * np.sqrt(by_chance * (1 - by_chance) / min(len(holdout), len(original)))
    if shared > by_chance + margin + 0.05:
        raise ValueError(
            f"{shared:.0%} of holdout's rows are in original too. Set the holdout aside "
            "before making the release, and pass the rest as original."
        )


def _standing(column: Column, n_members: int) -> View:
    """Describe a number by its rank and a label by its share, which no recoding alters."""
    real, released = column.drawn(np.random.default_rng(0))
    members = real[:n_members]
    parts = []
    for values, like in (
        (members, members),
        (real[n_members:], members),
        (released, released),
    ):
        up_to = np.searchsorted(np.sort(like), values, side="right")
        below = 0 if isinstance(column, Numbers) else np.searchsorted(np.sort(like), values)
        parts.append((up_to - below)[:, None] / len(like))
    return View(*parts)


def _invariants(points: Floats, like: Floats) -> Floats:
    """Describe each point by two numbers that no linear change of the columns alters."""
    mean = like.mean(axis=0)
    inverse = np.linalg.pinv(np.atleast_2d(np.cov(like.T)), hermitian=True)
    radii = np.sum((like - mean) @ inverse * (like - mean), axis=1)
    skew = radii @ (like - mean) / len(like)
    whitened = (points - mean) @ inverse
    return np.column_stack([np.sum(whitened * (points - mean), axis=1), whitened @ skew])


def _views(columns: list[Column], n_members: int) -> list[View]:
    """Describe rows as they are, and in ways that a reversible change leaves alone."""
    real, released = as_points(columns)
    plain = View(real[:n_members], real[n_members:], released)
    standings = [_standing(column, n_members) for column in columns]
    standing = View(*(np.hstack(parts) for parts in zip(*standings, strict=True)))
    views = [plain.as_released(), plain.rescaled(), standing.as_released()]
    if numeric := [column for column in columns if isinstance(column, Numbers)]:
        real, released = as_points(numeric)
        members = real[:n_members]
        invariants = View(
            _invariants(members, members),
            _invariants(real[n_members:], members),
            _invariants(released, released),
        )
        views.append(invariants.as_released())
    # One copied column, such as an exact salary, can give a member away by itself.
    for column in columns:
        real, released = column.points()
        views.append(View(real[:n_members], real[n_members:], released))
    return views


def _has_few_new_labels(column: Column, rng: np.random.Generator) -> bool:
    """Tell whether a column is unreadable only for a few rare labels, as any sample has."""
    is_new = column.drawn(rng)[1] >= column.original.width
    return not is_scale(column.original.values) and bool(is_new.mean() <= MAX_NEW_LABELS)


def _membership(
    table: Table, holdout: pd.DataFrame, n_targets: int, rng: np.random.Generator
) -> Findings:
    names = table.roles.assessed
    _check_holdout(table, holdout, names)
    real = pd.concat([table.original[names], holdout[names]])
    columns = []
    for name in names:
        cells = table.released[name].iloc[table.rows]
        column = read_column(real[name], cells)
        if not column.is_readable and not _has_few_new_labels(column, rng):
            why = (
                f"{quoted([name])} holds cells that the real data lacks, and that may be "
                "real values respelled. Write both alike, with dates as dates."
            )
            return not_measured("membership", why)
        columns.append(column)

    n_people = PEOPLE_PER_TARGET * n_targets
    members = sample_indices(len(table.original), n_people, rng)
    outsiders = sample_indices(len(holdout), n_people, rng)
    views = _views(columns, len(table.original))
    return membership(
        [nearest_distances(view.members[members], view.released) for view in views],
        [nearest_distances(view.outsiders[outsiders], view.released) for view in views],
        rng,
        views[0],
    )


def attack(
    table: Table, pairing: Pairing, request: Request, rng: np.random.Generator
) -> Findings:
    """Run every attack that the pairing and the holdout allow."""
    findings = Findings()
    sources = pairing.sources
    if pairing.truthful:
        findings = _known_class(table, pairing, rng)
    elif sources is not None:
        if all(has_known_cells(column, sources) for column in table.identifiers):
            findings = _known_class(table, pairing, rng)
        else:
            findings = _linkage(table, sources, request, rng)
    if table.unreadable and findings.measures:
        note = (
            f"Some cells of {quoted(table.unreadable)} do not say what they stand for, so "
            "the adversary is assumed to know each person's cell. List a column in ignore= "
            "if it holds pseudonyms that nobody can recompute."
        )
        findings |= Findings(notes=(note,))
    if request.holdout is not None:
        findings |= _membership(table, request.holdout, request.n_targets, rng)
    return findings
