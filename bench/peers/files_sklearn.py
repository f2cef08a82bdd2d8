"""From a CSV file to a model with pandas and scikit-learn, in f32."""

import time

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans


def fit(path, start, iterations):
    began = time.perf_counter()
    rows = pd.read_csv(path, dtype=np.float32).to_numpy()
    read = time.perf_counter()
    centroids = pd.read_csv(start, dtype=np.float32).to_numpy()
    model = KMeans(len(centroids), init=centroids, n_init=1, max_iter=iterations, tol=0, copy_x=False).fit(rows)
    stages = f"read {(read - began) * 1000:.0f}, fit {(time.perf_counter() - read) * 1000:.0f}"
    return {"inertia": float(model.inertia_), "stages": stages}
