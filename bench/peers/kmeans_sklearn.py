"""scikit-learn's KMeans on f32 rows, with all cores."""

import time

import numpy as np
from kmeans_case import error_of, rows_of, start_of
from sklearn.cluster import KMeans


def timed_fit(case, **settings):
    rows = np.array(rows_of(case["rows"], case["width"]))
    began = time.perf_counter()
    model = KMeans(case["k"], n_init=1, **settings).fit(rows)
    return model, (time.perf_counter() - began) * 1000


def iterate(**case):
    """The difference of two fits, so that checking and copying the rows do not count."""
    start = start_of(case)
    KMeans(2, n_init=1, max_iter=1).fit(start)  # The first fit of a process starts its threads.
    first, first_ms = timed_fit(case, init=start, tol=0, max_iter=1)
    longer, longer_ms = timed_fit(case, init=start, tol=0, max_iter=case["iterations"])
    return {"ms": (longer_ms - first_ms) / (longer.n_iter_ - 1), "error": error_of(case, first.cluster_centers_)}


def fit(**case):
    """The best of a few whole fits from the given start."""
    runs = [timed_fit(case, init=start_of(case), tol=0, max_iter=case["iterations"]) for _ in range(case["runs"])]
    model, ms = min(runs, key=lambda run: run[1])
    return {"ms": ms, "iterations": int(model.n_iter_), "inertia": float(model.inertia_)}


def seeded_fit(seed, **case):
    model, ms = timed_fit(case, random_state=seed)
    return {"ms": ms, "inertia": float(model.inertia_)}
