"""Read and check a hierarchy of values."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from privmi._core.checks import Ints, quoted

Hierarchy: TypeAlias = Mapping[Any, Any] | pd.DataFrame


def _paths(name: str, hierarchy: Hierarchy) -> list[tuple[Any, ...]]:
    """List each value with its groups, from either form of a hierarchy."""
    if isinstance(hierarchy, pd.DataFrame) and not hierarchy.empty:
        return list(dict.fromkeys(hierarchy.itertuples(index=False, name=None)))
    if isinstance(hierarchy, Mapping) and hierarchy:
        return [
            (value, *groups) if isinstance(groups, list | tuple) else (value, groups)
            for value, groups in hierarchy.items()
        ]
    raise ValueError(
        f"{name} must map each value to its groups, narrowest first, as in "
        f"{{'flu': ('infection', 'respiratory')}}; got {hierarchy!r}."
    )


def read_hierarchy(name: str, hierarchy: Hierarchy) -> pd.DataFrame:
    """Return one row a value and one column a level, from the values up to the root.

    The root, which holds every value, is left out whether or not the user wrote it.
    """
    paths = _paths(name, hierarchy)
    parents: dict[tuple[int, Any], Any] = {}
    for path in paths:
        if len(path) != len(paths[0]):
            raise ValueError(
                f"{name} gives {paths[0][0]!r} {len(paths[0]) - 1} group(s) but "
                f"{path[0]!r} {len(path) - 1}. Repeat a group to make them equally many."
            )
        if any(pd.isna(node) for node in path):
            raise ValueError(f"{name} has a blank in {path!r}. Fill it or drop that entry.")
        for level, node in enumerate(path[:-1]):
            parent = parents.setdefault((level, node), path[level + 1])
            if parent != path[level + 1]:
                raise ValueError(
                    f"{name} puts {node!r} under both {parent!r} and {path[level + 1]!r}. "
                    "Give it one parent."
                )
    tree = pd.DataFrame(paths, dtype=object)
    has_root = tree.shape[1] > 1 and tree.iloc[:, -1].nunique() == 1
    return tree.iloc[:, :-1] if has_root else tree


def find_leaves(name: str, tree: pd.DataFrame, values: pd.Index) -> Ints:
    """Return the row of `tree` for each value, or raise naming those that it lacks."""
    row_of = {leaf: row for row, leaf in enumerate(tree[0])}
    absent = [value for value in values.tolist() if value not in row_of]
    if absent:
        raise ValueError(
            f"{name} lacks {len(absent)} value(s): {quoted(absent[:5])}. "
            f"Add them, with the data's type; its first value is {tree.iat[0, 0]!r}."
        )
    return np.array([row_of[value] for value in values.tolist()], dtype=np.int64)


def group_codes(hierarchy: Hierarchy, values: pd.Index) -> list[Ints]:
    """Return, for each level below the root, the number of each value's group."""
    tree = read_hierarchy("hierarchy", hierarchy)
    rows = find_leaves("hierarchy", tree, values)
    return [pd.factorize(tree[level].iloc[rows])[0] for level in tree]
