"""What the naive Bayes peers share: the case's files, and the way their answers are held against gpumine's."""

import numpy as np


def rows_of(case):
    """One copy. The table is case["copies"] of these."""
    table = np.fromfile(case["rows"], dtype=np.float32).reshape(-1, case["width"] + 1)
    return np.ascontiguousarray(table[:, :-1]), table[:, -1].astype(np.int64)


def variance_error(case, variances):
    """The largest relative difference from gpumine's variances."""
    return float(np.abs(variances / np.array(case["variances"]) - 1).max())


def differing_share(case, classes):
    expected = np.fromfile(case["predictions"], dtype=np.uint32)[: len(classes)]
    return float((classes[: len(expected)] != expected).mean())
