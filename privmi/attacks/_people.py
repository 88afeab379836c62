"""Who is who in two frames of traces, so that an attack's guesses can be scored."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from privmi._core.checks import Ints, has_rows
from privmi._core.codes import label_codes

Owners: TypeAlias = Mapping[Any, Any] | pd.Series | None


def people_of(name: str, traces: pd.DataFrame) -> tuple[Ints, pd.Index]:
    """Give each row's id a number, and list the ids in sorted order."""
    codes, ids = label_codes(name, traces, "id", sort=True)
    has_rows(name, traces)
    return codes, ids


def owner_of(released_ids: pd.Index, known_ids: pd.Index, owners: Owners) -> Ints:
    """Find each released id's owner among the known ids, or -1 for a stranger."""
    true_ids = list(released_ids)
    if owners is not None:
        if not isinstance(owners, Mapping | pd.Series):
            raise ValueError(
                "owners must be a dict or Series from each released id to its true id; "
                f"got {type(owners).__name__}."
            )
        lookup: dict[Any, Any] = {}
        for pseudonym, owner in owners.items():
            if pd.isna(owner) or lookup.setdefault(pseudonym, owner) != owner:
                raise ValueError(f"owners must give {pseudonym!r} exactly one true id.")
        absent = [name for name in true_ids if name not in lookup]
        if absent:
            raise ValueError(
                f"owners lacks {len(absent)} of the released ids, such as {absent[0]!r}. "
                "Map every released id to its true id."
            )
        true_ids = [lookup[name] for name in true_ids]
    place = {name: index for index, name in enumerate(known_ids)}
    owner_numbers = np.array([place.get(name, -1) for name in true_ids])
    if (owner_numbers < 0).all():
        raise ValueError(
            "No id of released belongs to anyone in known, so no guess can be scored. If "
            "they are pseudonyms, pass owners={released id: true id}."
        )
    return owner_numbers
