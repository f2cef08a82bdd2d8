"""Lloyd's iteration in PyTorch, in f32."""

import functools
import time

import torch
from kmeans_case import rows_of, start_of, time_iterations

if not torch.cuda.is_available():
    raise ImportError(name="CUDA")
torch.backends.cuda.matmul.allow_tf32 = False

SCORE_COUNT = 2**29


@functools.lru_cache(maxsize=1)
def device_rows(path, width):
    return torch.from_numpy(rows_of(path, width)).cuda()


def best_seconds(work, count=2):
    times = []
    for _ in range(count):
        torch.cuda.synchronize()
        began = time.perf_counter()
        work()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - began)
    return min(times)


def assign(rows, centroids):
    norms = (centroids * centroids).sum(1)
    parts = rows.split(max(1, SCORE_COUNT // len(centroids)))
    labels = [torch.addmm(norms, part, centroids.T, alpha=-2).argmin(1) for part in parts]
    return labels[0] if len(labels) == 1 else torch.cat(labels)


def sum_by_atomics(rows, labels, k):
    return rows.new_zeros(k, rows.shape[1]).index_add_(0, labels, rows)


def sum_by_product(rows, labels, k):
    return rows.new_zeros(len(rows), k).scatter_(1, labels[:, None].long(), 1.0).T @ rows


def time_lloyd(case, assign_rows):
    """Uses whichever way of summing is faster on this case."""
    rows, start = device_rows(case["rows"], case["width"]), torch.from_numpy(start_of(case)).cuda()
    k = len(start)
    add_up = sum_by_atomics
    if k <= 64:
        labels = assign_rows(start)
        add_up = min(sum_by_atomics, sum_by_product, key=lambda way: best_seconds(lambda: way(rows, labels, k)))

    def step(centroids):
        labels = assign_rows(centroids)
        counts = torch.bincount(labels, minlength=k)[:, None]
        means = torch.where(counts > 0, add_up(rows, labels, k) / counts, centroids)
        return means, ((means - centroids) ** 2).sum()

    return time_iterations(case, step, start, lambda tensor: tensor.cpu().numpy())


def iterate(**case):
    rows = device_rows(case["rows"], case["width"])
    return time_lloyd(case, lambda centroids: assign(rows, centroids))


def peak():
    """Multiply-adds a second of a large f16 product."""
    side = 8192
    left, right = torch.randn(2, side, side, device="cuda", dtype=torch.float16)
    return {"rate": side**3 / best_seconds(lambda: left @ right, 10)}
