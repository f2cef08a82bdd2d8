"""Writes Parquet, JSON Lines and .npy files as their usual writers do, and reads them back with the same."""

import numpy as np
import pyarrow as pa
import pyarrow.compute
import pyarrow.json
import pyarrow.parquet as pq

from files_pyarrow import timed


def floats(rows, width):
    return np.random.default_rng(0).standard_normal((width, rows), dtype=np.float32)


def write_floats(path, rows, compression):
    pq.write_table(pa.table({f"x{at}": column for at, column in enumerate(floats(rows, 32))}), path, compression=compression)
    return {}


def write_vectors(path, rows):
    vectors = pa.FixedSizeListArray.from_arrays(floats(rows, 768).ravel(), 768)
    pq.write_table(pa.table({"embedding": vectors}), path)
    return {}


def write_json_lines(path, rows):
    lines = "".join(
        "{" + ",".join(f'"x{at}":{cell:.6g}' for at, cell in enumerate(row)) + "}\n" for row in floats(10_000, 32).T.tolist()
    )
    with open(path, "w") as file:
        file.writelines([lines] * (rows // 10_000))
    return {}


def read_json_lines(path, runs):
    return timed(lambda: pyarrow.json.read_json(path), runs)


def read_vectors(path, runs):
    return timed(lambda: pq.read_table(path), runs, lambda table: pyarrow.compute.list_element(table[0], 0).to_numpy())


def write_embeddings(path, rows, dtype):
    """Repeats 20,000 rows, and gives the direction of the mean of their directions."""
    base = (floats(768, 20_000) + 0.1).astype(dtype)
    with open(path, "wb") as file:
        header = {"descr": base.dtype.str, "fortran_order": False, "shape": (rows, 768)}
        np.lib.format.write_array_header_1_0(file, header)
        for _ in range(rows // len(base)):
            file.write(base.data)
    wide = base.astype(np.float64)
    mean = (wide / np.linalg.norm(wide, axis=1, keepdims=True)).mean(axis=0)
    return {"direction": (mean / np.linalg.norm(mean)).tolist()}
