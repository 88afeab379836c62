"""Set the risks of `assess` beside anonymeter's, and see how its time and memory grow."""

import json
import resource
import subprocess
import sys
import tempfile
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import measure, publish, table

import privmi as pm
from privmi.mechanisms import hash_ids, laplace_traces, round_position, round_time

HERE = Path(__file__).resolve().parent
ANONYMETER = HERE.parents[1] / ".venv-anonymeter" / "bin" / "python"
KNOWN = ["age", "sex", "race", "education", "marital-status", "native-country"]
SHARES_COPIED = [0, 0.1, 0.5, 1]
N_PEOPLE = 2000
N_ATTACKS = 500
SECRET = "occupation"


def run_anonymeter(original, released, holdout):
    with tempfile.TemporaryDirectory() as folder:
        paths = {}
        for role, frame in {"ori": original, "syn": released, "control": holdout}.items():
            paths[role] = str(Path(folder, f"{role}.csv"))
            frame.to_csv(paths[role], index=False)
        job = json.dumps({"paths": paths, "secret": SECRET, "n_attacks": N_ATTACKS})
        command = [ANONYMETER, HERE / "anonymeter_worker.py"]
        done = subprocess.run(
            command, input=job, stdout=subprocess.PIPE, text=True, check=True
        )
    return json.loads(done.stdout)


def with_interval(value, low, high):
    return f"{value:.2f} ({low:.2f} to {high:.2f})"


def beside_anonymeter():
    adult = pm.datasets.adult().dropna().sample(3 * N_PEOPLE, random_state=0)
    original, holdout, others = (adult.iloc[part::3] for part in range(3))
    rows = []
    for share in SHARES_COPIED:
        n_copied = int(share * N_PEOPLE)
        released = pd.concat([original.head(n_copied), others.iloc[n_copied:]])
        ours = measure(partial(pm.assess, original, released, holdout=holdout, rng=0), 1)
        peer = run_anonymeter(original, released, holdout)
        membership = ours.value.measures.loc["membership", ["value", "low", "high"]]
        rows.append(
            {
                "Share copied": f"{share:g}",
                "privmi: membership": with_interval(*membership),
                **{name: with_interval(*risk) for name, risk in peer["risks"].items()},
                "privmi (s)": ours.cpu,
                "anonymeter (s)": peer["cpu"],
            }
        )
    method = (
        f"Three disjoint samples of {N_PEOPLE:,} complete rows of Adult are the original, "
        "the holdout and the release. A known share of the release is then replaced by "
        "original rows, so an ideal measure equals that share. Intervals are 95%. "
        f"anonymeter {peer['version']} runs in its own environment, with {N_ATTACKS:,} "
        "attacks of each kind: singling out on four columns, linking alternate columns "
        f"through the nearest row, and inferring `{SECRET}` from all the others. Its "
        "attacks ask other questions than membership does, so they need not reach 1. Times "
        "are CPU seconds for one run; those of `assess` include all its other measures."
    )
    return ["### Risk beside anonymeter", method, table(rows)]


def harbor_weeks(weeks):
    """Repeat Harbor's week with other vessels, each copy a week later and a little aside."""
    fixes = pm.datasets.harbor()
    copies = [
        fixes.assign(
            id=fixes["id"] + 1000 * week,
            trip=fixes["trip"] + 1000 * week,
            time=fixes["time"] + pd.Timedelta(weeks=week),
            lat=fixes["lat"] + 0.001 * week,
        )
        for week in range(weeks)
    ]
    return pd.concat(copies, ignore_index=True)


def noisy_harbor(copies):
    original = harbor_weeks(copies)
    noisy = laplace_traces(
        original, epsilon=20, attributes=["gps", "time"], sensitivity="range", rng=0
    )
    return original, hash_ids(noisy, key="a benchmark"), {"same_order": True}


def rounded_harbor(copies):
    original = harbor_weeks(copies)
    rounded = round_time(round_position(original, decimals=1), step="1D")
    return original, hash_ids(rounded, key="a benchmark"), {"same_order": True}


def adult_copies(copies):
    """Repeat Adult, with ages made distinct so that the classes grow with the rows."""
    original = pd.concat([pm.datasets.adult()] * copies, ignore_index=True)
    original["age"] += np.random.default_rng(0).random(len(original)).round(2)
    return original[[*KNOWN, "income"]]


def generalized_adult(copies):
    original = adult_copies(copies)
    released = pm.mondrian(original, quasi_identifiers=KNOWN, k=10)
    return original, released, {"sensitive": "income"}


def rescaled_adult(copies):
    original = adult_copies(copies)
    released = original.assign(age=1.2 * original["age"])
    return original, released, {"sensitive": "income", "same_order": True}


def noisy_adult(copies):
    original = adult_copies(copies)
    noise = np.random.default_rng(1).normal(0, 2, len(original))
    released = original.assign(age=original["age"] + noise)
    return original, released, {"sensitive": "income", "same_order": True}


def tied_adult(copies):
    original = adult_copies(copies)[["age", "sex", "income"]].round(-1)
    errors = np.random.default_rng(1).choice([-10, 0, 0, 10], len(original))
    released = original.assign(age=1.2 * (original["age"] + errors))
    return original, released, {"sensitive": "income", "same_order": True}


def synthetic_adult(copies):
    adult = adult_copies(3 * copies).sample(frac=1, random_state=0)
    original, released, holdout = (adult.iloc[part::3] for part in range(3))
    return original, released, {"sensitive": "income", "holdout": holdout}


RELEASES = {
    "Harbor, noise on position and time": noisy_harbor,
    "Harbor, rounded to 0.1° and a day": rounded_harbor,
    "Adult, Mondrian at k = 10": generalized_adult,
    "Adult, ages rescaled": rescaled_adult,
    "Adult, noise on ages": noisy_adult,
    "Adult, decades and sex only, some changed": tied_adult,
    "Adult, other people and a holdout": synthetic_adult,
}


def cost(name, copies):
    original, released, options = RELEASES[name](copies)
    call = partial(pm.assess, original, released, rng=0, progress=False, **options)
    tracemalloc.start()
    assert np.isfinite(call().risk)  # this run also loads the compiled code
    allocated = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    run = measure(call, repeats=1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "Release": name,
        "Rows": f"{len(original):,}",
        "CPU (s)": run.cpu,
        "Wall (s)": run.wall,
        "Allocated (MB)": allocated / 1e6,
        "Process (MB)": peak / 1e6 if sys.platform == "darwin" else peak * 1024 / 1e6,
    }


def scaling():
    rows = []
    growths = []
    # A fresh process for each run keeps its peak memory its own.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for name in RELEASES:
            once, tenfold = (pool.submit(cost, name, n).result() for n in (1, 10))
            rows += [once, tenfold]
            growths.append(
                [tenfold[key] / once[key] for key in ("CPU (s)", "Allocated (MB)")]
            )
    slowest, largest = np.max(growths, axis=0)
    method = (
        "One call of `pm.assess` takes every measure; the second call is timed, so "
        "compilation is left out. The larger sets are altered copies. Allocated memory is "
        "the call's own peak, and the process's includes Python and the data. Growth can be "
        "below linear because trips and targets are sampled, as each result's notes say. "
        "The times are absolute and belong to this machine."
    )
    summary = (
        f"Ten times the rows costs up to {slowest:.1f} times the CPU time, and "
        f"{largest:.1f} times the allocated memory."
    )
    return ["### Time and memory", method, table(rows), summary]


if __name__ == "__main__":
    if not ANONYMETER.exists():
        sys.exit(f"{ANONYMETER} is missing. Run `make bench`, which installs anonymeter.")
    publish("assess", [*scaling(), *beside_anonymeter()], ["pandas", "scipy"])
