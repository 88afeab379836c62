"""Pseudonyms from a keyed hash."""

import hmac
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from privmi._core.checks import as_list, has_columns
from privmi._core.codes import label_codes

HEX_DIGITS = 16


def _pseudonym(key: bytes, value: Any) -> str:
    """Hash one value under a secret key."""
    # One missing value turns a column of integers into floats: 7.0 is still id 7.
    if isinstance(value, float | np.floating) and value.is_integer():
        value = int(value)
    return hmac.digest(key, str(value).encode(), "sha256").hex()[:HEX_DIGITS]


def hash_ids(
    frame: pd.DataFrame, *, key: str | bytes, columns: str | Sequence[str] = "id"
) -> pd.DataFrame:
    """Replace identifiers with pseudonyms that only the holder of a key can recompute.

    A pseudonym is the first 16 hexadecimal digits of the HMAC-SHA-256 of the identifier's
    text. One key gives one person the same pseudonym in every file.

    This is **not anonymization**. Each person's records stay linked and exact, and the
    order of the rows, the index and all other columns are kept.

    Parameters
    ----------
    frame : DataFrame
        The records.
    key : str or bytes
        A long random secret, such as ``secrets.token_hex()``. Whoever knows or guesses it
        can hash every possible identifier and look the pseudonyms up.
    columns : str or sequence of str, default "id"
        The columns to replace.

    Returns
    -------
    DataFrame
        A copy with pseudonyms in `columns`.

    References
    ----------
    Krawczyk, Bellare and Canetti (1997). HMAC: Keyed-Hashing for Message Authentication.
    RFC 2104.

    Demir, Kumar, Cunche and Lauradoux (2018). The Pitfalls of Hashing for Privacy. IEEE
    Communications Surveys and Tutorials 20.

    Examples
    --------
    >>> people = pd.DataFrame({"id": ["ann", "bob", "ann"]})
    >>> pseudonyms = hash_ids(people, key="an example, not a secret")["id"]
    >>> pseudonyms[0] == pseudonyms[2] != pseudonyms[1], len(pseudonyms[0])
    (True, 16)
    """
    if not isinstance(key, str | bytes) or not key:
        # The value is left out of the message, as messages end up in logs.
        raise ValueError(
            "key must be text or bytes, and not empty; make one with secrets.token_hex()."
        )
    secret = key.encode() if isinstance(key, str) else key
    names = as_list(columns)
    if not names:
        raise ValueError(f"columns must name at least one column; got {columns!r}.")
    has_columns("frame", frame, names)

    hashed = frame.copy()
    for name in names:
        codes, values = label_codes("frame", frame, name)
        pseudonyms = pd.array([_pseudonym(secret, value) for value in values], dtype="str")
        if len(set(pseudonyms)) < len(values):
            raise ValueError(
                f"Different values of {name!r} would share a pseudonym, as 7 and '7' do. "
                "Give the column one type."
            )
        hashed[name] = pseudonyms[codes]
    return hashed
