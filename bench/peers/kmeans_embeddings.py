"""Spherical k-means on a .npy file, as a user would write it in PyTorch."""

import time

import numpy as np
import torch

if not torch.cuda.is_available():
    raise ImportError(name="CUDA")
torch.backends.cuda.matmul.allow_tf32 = False

SCORE_COUNT = 2**29


def start():
    """Only imports, which takes seconds."""
    return {}


def fit(path, cases):
    """Loads the file once. For each case of k, precision and iterations, gives the mean iteration."""
    torch.zeros(1, device="cuda")
    began = time.perf_counter()
    rows = torch.nn.functional.normalize(torch.from_numpy(np.load(path)).cuda())
    torch.cuda.synchronize()
    load_ms, means = (time.perf_counter() - began) * 1000, []
    for k, precision, iterations in cases:
        compared = rows.half() if precision == "f16" else rows
        centroids = rows[torch.randperm(len(rows), device="cuda")[:k]]
        (compared[:1024] @ centroids.to(compared.dtype).T).argmax(1)
        torch.cuda.synchronize()
        began = time.perf_counter()
        for _ in range(iterations):
            others = centroids.to(compared.dtype).T
            labels = torch.cat([(part @ others).argmax(1) for part in compared.split(SCORE_COUNT // k)])
            moved = torch.nn.functional.normalize(torch.zeros_like(centroids).index_add_(0, labels, rows))
            float(((moved - centroids) ** 2).sum())
            centroids = moved
        means.append((time.perf_counter() - began) * 1000 / iterations)
    return {"loadMs": load_ms, "iterationMs": means}
