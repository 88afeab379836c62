"""Prefix trees and Markov models of sequences. These are exact, and not private."""

from collections import Counter
from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from privmi._core.checks import Seed, whole_number

START = "<start>"
STOP = "<stop>"
Gram = tuple[Hashable, ...]


def _distinct(sequences: Iterable[Iterable[Hashable]]) -> Counter[Gram]:
    """Count how often each sequence occurs, after checking its symbols."""
    if isinstance(sequences, str | pd.DataFrame):
        raise ValueError(
            f"sequences must be a list of sequences; got a {type(sequences).__name__}. "
            "privmi.spaces.cell_sequences makes one from traces."
        )
    distinct = Counter(map(tuple, sequences))
    for symbol in set().union(*distinct):
        if pd.isna(symbol) or symbol in (START, STOP):
            raise ValueError(
                f"sequences holds the missing or reserved symbol {symbol!r}; replace it."
            )
    return distinct


def prefix_tree(
    sequences: Iterable[Iterable[Hashable]], *, height: int, every_start: bool = False
) -> Counter[Gram]:
    """Count the sequences that begin with each prefix.

    Parameters
    ----------
    sequences : iterable of sequences
        Strings, or sequences of any symbols, such as grid cells.
    height : int
        The length of the longest prefix.
    every_start : bool, default False
        Whether to enter each sequence again from each later position. The tree then
        counts n-grams: runs of consecutive symbols, wherever they occur.

    Returns
    -------
    Counter
        The count of each node, by its tuple of symbols. A node's children are the tuples
        that are one symbol longer.

    References
    ----------
    Chen, Acs and Castelluccia (2012). Differentially private sequential data publication
    via variable-length n-grams. ACM CCS.

    Examples
    --------
    >>> tree = prefix_tree(["ABC", "ABD", "BC"], height=2)
    >>> tree["A", "B"], tree["B", "C"]
    (2, 1)
    >>> prefix_tree(["ABC", "ABD", "BC"], height=2, every_start=True)["B", "C"]
    2
    """
    height = whole_number("height", height)
    tree: Counter[Gram] = Counter()
    for sequence, copies in _distinct(sequences).items():
        for start in range(len(sequence) if every_start else 1):
            for end in range(start + 1, min(start + height, len(sequence)) + 1):
                tree[sequence[start:end]] += copies
    return tree


def markov_model(sequences: Iterable[Iterable[Hashable]], *, order: int) -> pd.DataFrame:
    """Estimate the chance of each next symbol, given the last `order` symbols.

    Parameters
    ----------
    sequences : iterable of sequences
        Strings, or sequences of any symbols. Each is padded with ``"<start>"`` and
        ended with ``"<stop>"``, so that the model knows where sequences begin and end.
    order : int
        How many symbols the model remembers, 1 or more.

    Returns
    -------
    DataFrame
        One row for each context that occurs, with an index level for each of its symbols,
        and one column for each next symbol. Rows sum to 1.

    References
    ----------
    Cover and Thomas (2006). Elements of Information Theory, 2nd edition, chapter 4.

    Examples
    --------
    >>> model = markov_model(["ABC", "ABD", "BC", "BC"], order=1)
    >>> float(model.loc[("B",), "C"])
    0.75
    """
    order = whole_number("order", order)
    following: dict[Gram, Counter[Hashable]] = {}
    for sequence, copies in _distinct(sequences).items():
        padded = (START,) * order + sequence + (STOP,)
        for i in range(order, len(padded)):
            context = padded[i - order : i]
            following.setdefault(context, Counter())[padded[i]] += copies
    if not following:
        raise ValueError("sequences is empty; give at least one.")
    contexts = pd.MultiIndex.from_tuples(following)
    counts = pd.DataFrame(list(following.values()), index=contexts).fillna(0)
    return counts.div(counts.sum(axis=1), axis=0)


def sample_markov(
    model: pd.DataFrame, n: int, *, max_length: int = 100, rng: Seed = None
) -> list[Gram]:
    """Draw sequences from a Markov model, each from its start until it stops.

    Parameters
    ----------
    model : DataFrame
        As `markov_model` returns it.
    n : int
        How many sequences to draw.
    max_length : int, default 100
        Longer sequences are cut here.
    rng : int or Generator, optional
        The source of randomness.

    Returns
    -------
    list of tuple
        The sequences, without their start and stop symbols.

    Examples
    --------
    >>> sample_markov(markov_model(["ABAC"], order=2), 1, rng=0)
    [('A', 'B', 'A', 'C')]
    """
    if not isinstance(model, pd.DataFrame) or STOP not in model:
        raise ValueError("model must be a table that markov_model returned.")
    max_length = whole_number("max_length", max_length)
    rng = np.random.default_rng(rng)
    rows = dict(zip(model.index, model.to_numpy(), strict=True))
    symbols = model.columns.tolist()
    order = model.index.nlevels
    sequences = []
    for _ in range(whole_number("n", n)):
        walk: Gram = (START,) * order
        while len(walk) < order + max_length:
            symbol = symbols[rng.choice(len(symbols), p=rows[walk[-order:]])]
            if symbol == STOP:
                break
            walk += (symbol,)
        sequences.append(walk[order:])
    return sequences
