"""The rows of the neighbours benchmark, and PyTorch's brute force on them."""

import os
import runpy
import time
from unittest import mock

import numpy as np
import torch

BATCH_QUERIES = 2048


def on_gpu(path):
    return torch.from_numpy(np.load(path)).cuda()


def embeddings(maker, rows, width):
    """The maker's unit vectors, which it would save."""
    with mock.patch("sys.argv", [maker, "", str(rows), str(width)]), mock.patch("numpy.save") as save:
        runpy.run_path(maker)
    return torch.from_numpy(save.call_args.args[1]).cuda()


def make(kind, maker, rows_path, queries_path, rows, queries, width):
    if os.path.exists(queries_path):
        return {}
    if kind == "uniform":
        vectors = torch.rand(rows + queries, width, device="cuda", generator=torch.Generator("cuda").manual_seed(0))
    else:
        vectors = embeddings(maker, rows + queries, width)
    np.save(rows_path, vectors[:rows].cpu().numpy())
    np.save(queries_path, vectors[rows:].cpu().numpy())
    return {}


def plant(maker, path, pairs_path, rows, width):
    """Makes one row in a hundred a near copy of an earlier one that is none itself."""
    if os.path.exists(pairs_path):
        return {}
    vectors = embeddings(maker, rows, width)
    generator = torch.Generator("cuda").manual_seed(1)
    copies = torch.arange(99, rows, 100, device="cuda")
    originals = (torch.rand(len(copies), device="cuda", generator=generator) * (copies - 1)).long() // 2 * 2
    noise = torch.nn.functional.normalize(torch.randn(len(copies), width, device="cuda", generator=generator))
    sizes = 0.3 * torch.rand(len(copies), 1, device="cuda", generator=generator)
    vectors[copies] = torch.nn.functional.normalize(vectors[originals] + sizes * noise)
    np.save(path, vectors.cpu().numpy())
    copies.cpu().numpy().astype("u4").tofile(pairs_path)
    return {}


def nearest(rows, queries, k):
    half_norms = (rows.float() ** 2).sum(1).div(2).to(rows.dtype)
    return torch.cat([torch.addmm(-half_norms, batch, rows.T).topk(k).indices for batch in queries.split(BATCH_QUERIES)])


def search(rows_path, queries_path, ours_path, k):
    """Times both precisions, counts their lists that differ from ours, and holds a sample of ours against f64."""
    rows, queries = on_gpu(rows_path), on_gpu(queries_path)
    ours = torch.from_numpy(np.fromfile(ours_path, "u4").astype("i8")).cuda().view(-1, k)
    answer = {}
    for name, dtype in (("f32", torch.float32), ("f16", torch.float16)):
        own_rows, own_queries = rows.to(dtype), queries.to(dtype)
        nearest(own_rows, own_queries[:BATCH_QUERIES], k)
        torch.cuda.synchronize()
        began = time.perf_counter()
        found = nearest(own_rows, own_queries, k)
        torch.cuda.synchronize()
        ms = (time.perf_counter() - began) * 1000
        answer[name] = {"ms": ms, "differing": (found.sort().values != ours.sort().values).any(1).float().mean().item()}
    step = max(1, len(queries) // 500)
    exact = torch.cdist(queries[::step].double(), rows.double())
    error = exact.gather(1, ours[::step]) / exact.topk(k, largest=False).values - 1
    return answer | {"error": error.abs().max().item()}
