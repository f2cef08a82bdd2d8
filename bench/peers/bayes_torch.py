"""Gaussian naive Bayes in PyTorch, in f32, on rows that are on the device. Results come back to the host, as gpumine's do."""

import statistics
import time

import torch
from bayes_case import differing_share, rows_of, variance_error

if not torch.cuda.is_available():
    raise ImportError(name="CUDA")
torch.backends.cuda.matmul.allow_tf32 = False


def median_seconds(work, count=5):
    work()
    times = []
    for _ in range(count):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def sums_by_atomics(rows, labels, count):
    return [rows.new_zeros(count, rows.shape[1]).index_add_(0, labels, terms) for terms in (rows, rows * rows)]


def sums_by_product(rows, labels, count):
    members = rows.new_zeros(len(rows), count).scatter_(1, labels[:, None], 1.0).T
    return members @ rows, members @ (rows * rows)


def fit(rows, labels, count, add_up):
    """One pass, as E[x²] − E[x]², which is faster and less exact than two."""
    sizes = torch.bincount(labels, minlength=count)[:, None]
    sums, squares = add_up(rows, labels, count)
    means = sums / sizes
    widest = (squares.sum(0) / len(rows) - (sums.sum(0) / len(rows)) ** 2).max()
    return (sizes[:, 0] / len(rows)).cpu(), means.cpu(), (squares / sizes - means * means + 1e-9 * widest).cpu()


def run(**case):
    rows, labels = (torch.cat([torch.from_numpy(array).cuda()] * case["copies"]) for array in rows_of(case))
    count = len(case["variances"])
    times = {way: median_seconds(lambda: fit(rows, labels, count, way)) for way in (sums_by_atomics, sums_by_product)}
    way = min(times, key=times.get)
    priors, means, variances = (tensor.cuda() for tensor in fit(rows, labels, count, way))
    classes = torch.empty(len(rows), dtype=torch.uint8, pin_memory=True)

    def predict():
        heights = priors.log() - 0.5 * (variances.log() + means * means / variances).sum(1)
        scores = torch.addmm(heights, rows, (means / variances).T).addmm_(rows * rows, (-0.5 / variances).T)
        classes.copy_(scores.argmax(1).byte())
        torch.cuda.synchronize()

    return {
        "ms": times[way] * 1000,
        "rowsPerSecond": len(rows) / median_seconds(predict),
        "error": variance_error(case, variances.cpu().numpy()),
        "differing": differing_share(case, classes.numpy()),
    }
