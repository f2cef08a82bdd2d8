"""scikit-learn's and XGBoost's histogram trees, set as gpumine's defaults are. Binning is timed, and reading is not."""

import time

import numpy as np


def fit(model, path, width, row_count):
    table = np.fromfile(path, dtype=np.float32).reshape(-1, width)
    rows, labels = np.ascontiguousarray(table[:, :-1]), table[:, -1].astype(np.int64)
    del table
    began, cpu_began = time.perf_counter(), time.process_time()
    model.fit(rows[:row_count], labels[:row_count])
    times = {"ms": (time.perf_counter() - began) * 1000, "cpuMs": (time.process_time() - cpu_began) * 1000}
    chances = model.predict_proba(rows[row_count:])
    return times | {"logLoss": float(-np.log(chances[np.arange(len(chances)), labels[row_count:]]).mean())}


def run_sklearn(trees, **case):
    from sklearn.ensemble import HistGradientBoostingClassifier

    shape = {"max_iter": trees, "max_depth": 6, "max_leaf_nodes": None, "early_stopping": False}
    return fit(HistGradientBoostingClassifier(learning_rate=0.3, l2_regularization=1, **shape), **case)


def run_xgboost(trees, **case):
    from xgboost import XGBClassifier

    return fit(XGBClassifier(n_estimators=trees, max_depth=6, tree_method="hist"), **case)
