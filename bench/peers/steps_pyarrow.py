"""Reads, filters and groups the orders with pyarrow on all threads. It is told the types and the columns that it needs."""

import statistics
import time

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as csv


def group_orders(path, runs):
    types = {"customer_id": pa.int64(), "quantity": pa.int64(), "amount": pa.float64()}
    options = csv.ConvertOptions(column_types=types, include_columns=list(types))
    times = []
    for _ in range(runs):
        orders = groups = None
        began = time.perf_counter()
        orders = csv.read_csv(path, convert_options=options)
        kept = orders.filter(pc.field("amount") > 5)
        groups = kept.group_by("customer_id").aggregate([([], "count_all"), ("amount", "sum"), ("quantity", "mean")])
        times.append((time.perf_counter() - began) * 1000)
    return {"ms": statistics.median(times), "groups": len(groups), "kept": len(kept)}
