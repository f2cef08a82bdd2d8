"""Writes Parquet, JSON Lines and .npy files as their usual writers do. Each repeats one block of random rows."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq


def floats(rows, width):
    return np.random.default_rng(0).standard_normal((rows, width), dtype=np.float32)


def write_floats(path, rows, compression):
    part = pa.table({f"x{at}": column for at, column in enumerate(floats(min(rows, 1_000_000), 32).T.copy())})
    pq.write_table(pa.concat_tables([part] * (rows // len(part))), path, compression=compression)
    return {}


def write_vectors(path, rows):
    part = pa.table({"embedding": pa.FixedSizeListArray.from_arrays(floats(min(rows, 20_000), 768).ravel(), 768)})
    pq.write_table(pa.concat_tables([part] * (rows // len(part))), path)
    return {}


def write_json_lines(path, rows):
    part = ["{" + ",".join(f'"x{at}":{cell:.6g}' for at, cell in enumerate(row)) + "}\n" for row in floats(5000, 32).tolist()]
    with open(path, "w") as file:
        file.writelines(["".join(part)] * (rows // len(part)))
    return {}


def write_embeddings(path, rows, dtype):
    part = floats(min(rows, 20_000), 768).astype(dtype)
    with open(path, "wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": part.dtype.str, "fortran_order": False, "shape": (rows, 768)})
        file.flush()
        starts = range(file.tell(), file.tell() + rows * part[0].nbytes, part.nbytes)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda start: os.pwrite(file.fileno(), part, start), starts))
    return {}
