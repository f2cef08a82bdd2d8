"""Lloyd's iteration under jax.jit, in f32."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from kmeans_case import rows_of, start_of, time_iterations

if jax.default_backend() != "gpu":
    raise ImportError(name="CUDA")

SCORE_COUNT = 2**29


@functools.lru_cache(maxsize=1)
def device_rows(path, width):
    return jnp.asarray(rows_of(path, width))


@jax.jit
def step(rows, centroids):
    k = len(centroids)
    norms = (centroids * centroids).sum(1)
    part_count = next(count for count in range(max(1, len(rows) * k // SCORE_COUNT), len(rows) + 1) if len(rows) % count == 0)

    def assign(part):
        return jnp.argmin(norms - 2 * jnp.matmul(part, centroids.T, precision="highest"), 1)

    labels = jax.lax.map(assign, rows.reshape(part_count, -1, rows.shape[1])).reshape(-1)
    if k <= 64:
        members = jax.nn.one_hot(labels, k, dtype=rows.dtype)
        sums, counts = jnp.matmul(members.T, rows, precision="highest"), members.sum(0)[:, None]
    else:
        sums, counts = jax.ops.segment_sum(rows, labels, k), jnp.bincount(labels, length=k)[:, None]
    means = jnp.where(counts > 0, sums / counts, centroids)
    return means, ((means - centroids) ** 2).sum()


def iterate(**case):
    rows = device_rows(case["rows"], case["width"])
    return time_iterations(case, lambda centroids: step(rows, centroids), jnp.asarray(start_of(case)), np.asarray)
