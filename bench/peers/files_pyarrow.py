"""Files to typed columns with pyarrow on all threads. It is told the types, so it need not infer them."""

import statistics
import time

import numpy as np
import pyarrow as pa
import pyarrow.compute
import pyarrow.csv as csv
import pyarrow.json
import pyarrow.parquet as pq


def first_column(result):
    return result[:, 0] if isinstance(result, np.ndarray) else result[0].to_numpy()


def timed(read, runs, first_of=first_column):
    times = []
    for _ in range(runs):
        result = None
        began = time.perf_counter()
        result = read()
        times.append((time.perf_counter() - began) * 1000)
    first = first_of(result)
    return {"ms": statistics.median(times), "rows": len(result), "sum": float(np.abs(first).sum(dtype=np.float64))}


def csv_reader(path, has_header):
    """Blocks of 4 and 16 MiB were no faster than the default of 1 MiB."""
    options = csv.ReadOptions(autogenerate_column_names=not has_header)
    with csv.open_csv(path, read_options=options) as head:
        category = pa.dictionary(pa.int32(), pa.string())
        types = {field.name: category if field.type == pa.string() else pa.float32() for field in head.schema}
    return lambda: csv.read_csv(path, read_options=options, convert_options=csv.ConvertOptions(column_types=types))


def read_csv(path, hasHeader, runs):
    return timed(csv_reader(path, hasHeader), runs)


def write_parquet(source, path):
    pq.write_table(csv.read_csv(source), path)
    return {}


def read_parquet(path, runs, **_):
    return timed(lambda: pq.read_table(path), runs)


def read_npy(path, runs, **_):
    return timed(lambda: np.load(path), runs)


def read_json_lines(path, runs):
    return timed(lambda: pyarrow.json.read_json(path), runs)


def read_vectors(path, runs):
    return timed(lambda: pq.read_table(path), runs, lambda table: pyarrow.compute.list_element(table[0], 0).to_numpy())
