"""Lloyd's iteration with a fused Triton kernel that never stores the distances. PyTorch makes the sums."""

import torch
import triton
import triton.language as tl
from kmeans_torch import best_seconds, device_rows, time_lloyd


@triton.jit
def nearest(rows, centroids, norms, labels, row_count, k, WIDTH: tl.constexpr, PRECISION: tl.constexpr,
            ROWS: tl.constexpr, TILE: tl.constexpr, DEPTH: tl.constexpr):
    row = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)
    column = tl.arange(0, DEPTH)
    is_row = row < row_count
    least = tl.full([ROWS], float("inf"), tl.float32)
    label = tl.zeros([ROWS], tl.int32)
    if WIDTH <= DEPTH:
        left = tl.load(rows + row[:, None] * WIDTH + column[None, :], is_row[:, None] & (column[None, :] < WIDTH), 0.0)
    for first in range(0, k, TILE):
        cluster = first + tl.arange(0, TILE)
        products = tl.zeros([ROWS, TILE], tl.float32)
        for start in range(0, WIDTH, DEPTH):
            at = start + column
            right = tl.load(centroids + cluster[None, :] * WIDTH + at[:, None], (cluster[None, :] < k) & (at[:, None] < WIDTH), 0.0)
            if WIDTH <= DEPTH:
                products = tl.dot(left, right, products, input_precision=PRECISION)
            else:
                part = tl.load(rows + row[:, None] * WIDTH + at[None, :], is_row[:, None] & (at[None, :] < WIDTH), 0.0)
                products = tl.dot(part, right, products, input_precision=PRECISION)
        scores = tl.load(norms + cluster, cluster < k, float("inf"))[None, :] - 2 * products
        score, index = tl.min(scores, 1, return_indices=True)
        label = tl.where(score < least, first + index, label)
        least = tl.minimum(score, least)
    tl.store(labels + row, label, is_row)


def tilings(width, k):
    """Rows, centroids, columns and warps of a program."""
    depth = max(16, triton.next_power_of_2(width)) if width <= 128 else 64
    if k <= 32:
        return [(128, 32, depth, 4)]
    return [(128, 64, depth, 4), (128, 128, depth, 8), (128, 128, min(depth, 32), 8)]


def iterate(precision, **case):
    """`precision` is tf32x3, which is about as exact as f32, or f16, which is not. The fastest tiling is used."""
    rows = device_rows(case["rows"], case["width"])
    operands = rows.half() if precision == "f16" else rows
    labels = torch.empty(len(rows), dtype=torch.int32, device="cuda")

    def assign(centroids, tiling):
        row_count, tile, depth, warps = tiling
        nearest[(triton.cdiv(len(rows), row_count),)](
            operands, centroids.to(operands.dtype), (centroids * centroids).sum(1), labels, len(rows), len(centroids),
            case["width"], "tf32x3" if precision == "tf32x3" else "tf32", row_count, tile, depth, num_warps=warps, num_stages=2)
        return labels

    def seconds_of(tiling):
        try:
            return best_seconds(lambda: assign(rows[: min(case["k"], 1024)], tiling))
        except triton.runtime.errors.OutOfResources:
            return float("inf")

    best = min(set(tilings(case["width"], case["k"])), key=seconds_of)
    return time_lloyd(case, lambda centroids: assign(centroids, best))
