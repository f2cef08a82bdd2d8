"""What the k-means peers share: the case's files, and the way an iteration is checked and timed."""

import functools
import time

import numpy as np


@functools.lru_cache(maxsize=1)
def rows_of(path, width):
    return np.load(path, mmap_mode="c").reshape(-1, width)


def start_of(case):
    return np.fromfile(case["start"], dtype=np.float32).reshape(-1, case["width"])


def error_of(case, centroids):
    """How far the centroids after one iteration are from gpumine's, as a share of how far they moved."""
    expected = np.fromfile(case["expected"], dtype=np.float64).reshape(-1, case["width"])
    return float(np.linalg.norm(centroids - expected) / np.linalg.norm(expected - start_of(case)))


def time_iterations(case, step, start, to_numpy):
    """`step` gives the next centroids and their shift. Reading the shift waits for the device, as a stopping rule must."""
    error = error_of(case, to_numpy(step(start)[0]))
    centroids, count, began = start, 0, time.perf_counter()
    while count < case["iterations"] and (count == 0 or time.perf_counter() - began < case["budgetMs"] / 1000):
        centroids, shift = step(centroids)
        float(shift)
        count += 1
    return {"ms": (time.perf_counter() - began) * 1000 / count, "error": error}
