"""From a CSV file to a model with pyarrow and PyTorch, in f32. Columns become rows on the GPU."""

import time
import warnings

import numpy as np
import torch
from files_pyarrow import csv_reader
from kmeans_torch import assign, sum_by_product

# Arrow's columns are read-only, and are only read.
warnings.filterwarnings("ignore", "The given NumPy array is not writable")


def fit(path, start, iterations):
    began = time.perf_counter()
    table = csv_reader(path, True)()
    read = time.perf_counter()
    rows = torch.stack([torch.from_numpy(column.to_numpy()).cuda() for column in table.columns], dim=1)
    centroids = torch.from_numpy(np.loadtxt(start, np.float32, delimiter=",", skiprows=1)).cuda()
    k = len(centroids)
    for _ in range(iterations):
        labels = assign(rows, centroids)
        counts = torch.bincount(labels, minlength=k)[:, None]
        centroids = torch.where(counts > 0, sum_by_product(rows, labels, k) / counts, centroids)
    inertia = float(((rows - centroids[assign(rows, centroids)]) ** 2).sum(dtype=torch.float64))
    stages = f"read {(read - began) * 1000:.0f}, upload and fit {(time.perf_counter() - read) * 1000:.0f}"
    return {"inertia": inertia, "stages": stages}
