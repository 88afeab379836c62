"""What analysts can still learn from a table: its information, and its two-way counts."""

from itertools import combinations

import numpy as np

from privmi._core.bins import information_in, quantile_cuts
from privmi._core.checks import Floats, Ints
from privmi._core.codes import number_classes, one_row_each
from privmi._core.progress import progress_bar
from privmi.assessment._fidelity import N_ROUNDS, Errors, fidelity
from privmi.assessment._findings import Findings, not_measured
from privmi.assessment._information import Estimates, share_kept
from privmi.assessment._tables._columns import Column, Numbers
from privmi.assessment._tables._table import Table

N_PARTS = 10
MIN_ROWS = 20
MAX_BINS = 20
MAX_LABELS = 100
ROWS_IN_ALL_ROUNDS = 20_000  # a smaller table is counted several times, to steady it
MAX_ROUNDS = 20
PAIRS_IN_ALL_ROUNDS = 200  # many pairs steady each other, and cost much more
MAX_MARGINALS = 105  # in one round of fidelity; all those of 15 columns
MOSTLY_DISTINCT = 0.9
MANY_REPEATS = 0.6  # as a share of distinct rows


def _bin_numbers(numbers: Floats, like: Floats, n_bins: int) -> Ints:
    """Cut numbers at the quantiles of `like`. Missing values get a bin of their own."""
    known = like[~np.isnan(like)]
    values = np.unique(known)
    cuts = quantile_cuts(known, n_bins) if len(values) > n_bins else values[:-1]
    next_values = values[np.searchsorted(values, cuts, side="right")]
    edges = (cuts + next_values) / 2
    return np.where(np.isnan(numbers), n_bins, np.searchsorted(edges, numbers))


def _bin_labels(codes: Ints, like: Ints) -> Ints:
    """Rank labels from the commonest in `like` down, and pool the rarest.

    Labels that `like` lacks get a bin of their own.
    """
    counts = np.bincount(like, minlength=codes.max() + 1)
    ranks = np.argsort(np.argsort(-counts, kind="stable")).clip(max=MAX_LABELS)
    return np.where(counts > 0, ranks + 1, 0)[codes]


def _binned(
    columns: list[Column], n_bins: int, rng: np.random.Generator, same_bins: bool
) -> tuple[Ints, Ints]:
    """Give both tables as small integers, with one line for each column.

    If the release has bins of its own, rescaling or recoding it changes nothing.
    """
    original = []
    released = []
    for column in columns:
        before, after = column.drawn(rng)
        like = before if same_bins else after
        if isinstance(column, Numbers):
            original.append(_bin_numbers(before, before, n_bins))
            released.append(_bin_numbers(after, like, n_bins))
        else:
            original.append(_bin_labels(before, before))
            released.append(_bin_labels(after, like))
    return np.array(original), np.array(released)


def _share_distinct(columns: list[Ints]) -> float:
    """Count the different rows, as a share of all rows."""
    return float(number_classes(columns).max() + 1) / len(columns[0])


def _seldom_repeat_by_chance(columns: list[Ints]) -> bool:
    """Tell whether nearly all rows differ once each column is shuffled on its own."""
    rng = np.random.default_rng(0)
    shuffled = [rng.permutation(codes) for codes in columns]
    return _share_distinct(shuffled) > MOSTLY_DISTINCT


def repeats_people(table: Table) -> bool:
    """Tell whether the original's quasi-identifiers repeat where chance would not."""
    values = [column.original.codes for column in table.identifiers]
    return _seldom_repeat_by_chance(values) and _share_distinct(values) < MANY_REPEATS


def without_copies(table: Table) -> Ints:
    """List the released rows, leaving out those that only repeat another.

    Equal rows are normal where columns have few values. They count as copies if they would
    not be equal by chance, or if every row is repeated.
    """
    columns = list(table.columns.values())
    cells = [column.released.codes for column in columns]
    if any(column.row_widths.any() for column in columns):  # these are drawn at random
        return np.arange(len(table.rows))
    values = [column.original.codes for column in columns]
    classes = number_classes(cells)
    if _seldom_repeat_by_chance(cells) and _share_distinct(cells) < _share_distinct(values):
        return one_row_each(classes)
    original_sizes = np.bincount(number_classes(values))
    n_copies = np.gcd.reduce(np.bincount(classes))
    n_copies //= np.gcd(n_copies, np.gcd.reduce(original_sizes))
    return np.argsort(classes, kind="stable")[::n_copies]


def _plug_in(x: Ints, y: Ints) -> Floats:
    """Count the mutual information in all the rows, and then with each part left out."""
    shape = (N_PARTS, int(x.max()) + 1, int(y.max()) + 1)
    cells = np.ravel_multi_index((np.arange(len(x)) % N_PARTS, x, y), shape)
    parts = np.bincount(cells, minlength=np.prod(shape)).reshape(shape)
    total = parts.sum(axis=0, keepdims=True)
    return information_in(np.concatenate([total, total - parts]))


def _count_information(lines: Ints, n_rows: int, seed: int) -> Estimates:
    """Estimate every pair of columns on a sample of the rows, as it is and shuffled."""
    # Sorting first gives equal tables equal samples, whatever the order of their rows.
    rng = np.random.default_rng(seed)
    shuffle = rng.permutation(n_rows)
    sorted_rows = np.lexsort(lines)
    chosen = rng.permutation(len(sorted_rows))[:n_rows]
    sample = lines[:, sorted_rows[chosen]]
    pairs = list(combinations(sample, 2))
    observed = np.column_stack([_plug_in(x, y) for x, y in pairs])
    shuffled = np.column_stack([_plug_in(x, y[shuffle]) for x, y in pairs])
    return Estimates(observed, shuffled)


def _pooled(rounds: list[Estimates]) -> Estimates:
    """Average several rounds, and keep each part's departure from its own round."""
    mean = np.mean([estimates.observed[0] for estimates in rounds], axis=0)
    control = np.mean([estimates.shuffled[0] for estimates in rounds], axis=0)
    rows = [mean]
    for estimates in rounds:
        left_out = estimates.observed[1:]
        rows.append(mean + left_out - left_out.mean(axis=0))
    observed = np.vstack(rows)
    return Estimates(observed, np.broadcast_to(control, observed.shape))


def information(
    table: Table, rows: Ints, rng: np.random.Generator, progress: bool
) -> Findings:
    """Compare all pairs of columns, on `rows` of the release and as many original ones."""
    columns = [column.with_rows(rows) for column in table.columns.values()]
    n_rows = min(len(table.original), len(rows))
    if len(columns) < 2 or n_rows < MIN_ROWS:
        why = (
            f"It needs 2 columns and {MIN_ROWS} rows, but there are {len(columns)} and "
            f"{n_rows}."
        )
        return not_measured("kept", why)
    n_bins = int(np.clip(np.sqrt(n_rows / 5), 2, MAX_BINS))
    pairs = list(combinations(table.columns, 2))
    wanted = min(ROWS_IN_ALL_ROUNDS // n_rows, PAIRS_IN_ALL_ROUNDS // len(pairs))
    n_rounds = int(np.clip(wanted, 1, MAX_ROUNDS))
    original_rounds = []
    released_rounds = []
    for _ in progress_bar(range(n_rounds), "Measuring information", show=progress):
        original, released = _binned(columns, n_bins, rng, same_bins=False)
        seed = int(rng.integers(2**63))
        original_rounds.append(_count_information(original, n_rows, seed))
        released_rounds.append(_count_information(released, n_rows, seed))
    note = (
        f"Information was counted on {n_rows:,} rows of each table, with numbers in up to "
        f"{n_bins} bins and labels beyond the commonest {MAX_LABELS} pooled. A generalized "
        "cell was read as a random one of the original values that it covers."
    )
    kept = share_kept(pairs, _pooled(original_rounds), _pooled(released_rounds), N_PARTS)
    return Findings(notes=(note,)) | kept


def _two_way_shares(x: Ints, y: Ints, n_bins: int) -> Floats:
    """Give the share of the rows in each pair of bins."""
    return np.bincount(x * n_bins + y, minlength=n_bins**2) / len(x)


def _marginal_error(first: Ints, second: Ints, pairs: Ints) -> float:
    """Average the total variation distance between two tables' two-way shares."""
    n_bins = max(first.max(), second.max()) + 1
    distances = []
    for i, j in pairs:
        first_shares = _two_way_shares(first[i], first[j], n_bins)
        second_shares = _two_way_shares(second[i], second[j], n_bins)
        distances.append(np.abs(first_shares - second_shares).sum() / 2)
    return float(np.mean(distances))


def table_fidelity(table: Table, rng: np.random.Generator) -> Findings:
    """Compare the two-way marginals, between independent columns and a second sample."""
    n_rows = len(table.original)
    if n_rows < MIN_ROWS:
        return not_measured("fidelity", f"It needs {MIN_ROWS} original rows.")
    columns = list(table.columns.values())
    n_bins = int(np.clip(np.sqrt(n_rows / 20), 2, MAX_BINS / 2))
    all_pairs = list(combinations(range(len(columns)), 2)) or [(0, 0)]
    rounds = []
    for _ in range(N_ROUNDS):
        pairs = rng.permutation(all_pairs)[:MAX_MARGINALS]
        original, released = _binned(columns, n_bins, rng, same_bins=True)
        order = np.lexsort(original)[rng.permutation(n_rows)]
        original = original.take(order, axis=1)
        independent = rng.permuted(original, axis=1)
        rounds.append(
            [
                _marginal_error(original, released, pairs),
                _marginal_error(original[:, ::2], original[:, 1::2], pairs),
                _marginal_error(original, independent, pairs),
            ]
        )
    note = (
        "Fidelity compares the shares in every two-way table of counts. It is 100% for the "
        "error of a second real sample, and 0% for that of independent columns."
    )
    return fidelity([Errors(*np.transpose(rounds))], note)
