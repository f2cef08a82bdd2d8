"""scikit-learn's brute force, with every row asking."""

import time

import numpy as np
from sklearn.neighbors import NearestNeighbors


def make(path, rows, width):
    np.save(path, np.random.default_rng(0).random((rows, width), "f4"))
    return {}


def search(path, ours_path, k):
    rows = np.load(path)
    NearestNeighbors(n_neighbors=k, algorithm="brute").fit(rows[:1000]).kneighbors()
    began = time.perf_counter()
    distances, _ = NearestNeighbors(n_neighbors=k, algorithm="brute").fit(rows).kneighbors()
    ms = (time.perf_counter() - began) * 1000
    return {"ms": ms, "error": float(np.abs(np.fromfile(ours_path).reshape(-1, k) / distances - 1).max())}
