"""scikit-learn's GaussianNB."""

import time

import numpy as np
from bayes_case import differing_share, rows_of, variance_error
from sklearn.naive_bayes import GaussianNB

# It scores under a million rows a second, and fewer still in batches that leave the cache.
PREDICTED_ROWS = 2**19
BATCH_ROWS = 2**13


def run(**case):
    rows, labels = (np.concatenate([array] * case["copies"]) for array in rows_of(case))
    GaussianNB().fit(rows[:1000], labels[:1000])
    began = time.perf_counter()
    model = GaussianNB().fit(rows, labels)
    fitted = time.perf_counter()
    head = rows[:PREDICTED_ROWS]
    classes = labels[: len(head)].copy()
    for first in range(0, len(head), BATCH_ROWS):
        classes[first : first + BATCH_ROWS] = model.predict(head[first : first + BATCH_ROWS])
    return {
        "ms": (fitted - began) * 1000,
        "rowsPerSecond": len(head) / (time.perf_counter() - fitted),
        "error": variance_error(case, model.var_),
        "differing": differing_share(case, classes),
    }
