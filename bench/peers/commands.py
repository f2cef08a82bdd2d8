"""The scripts that a user would write in place of gpumine's commands. pyarrow reads, told the types, and formats CSV
on all cores. Each imports only what it uses, as the whole process is timed."""

import functools
import json
import math
import os
import resource
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.csv as csv

# Arrow's columns are read-only, and are only read.
warnings.filterwarnings("ignore", "The given NumPy array is not writable")
pool = ThreadPoolExecutor(os.cpu_count())


def script(work):
    @functools.wraps(work)
    def measured(**parameters):
        return {**work(**parameters), "peakBytes": 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss}

    return measured


def read_csv(path, header, text_type=None, texts=()):
    """Numbers as f32. Without `text_type`, only they are read. Columns with no name are called 1, 2, and so on."""
    with csv.open_csv(path, read_options=csv.ReadOptions(autogenerate_column_names=not header)) as head:
        names = head.schema.names if header else [str(at + 1) for at in range(len(head.schema))]
        is_text = [kind == pa.string() or name in texts for name, kind in zip(names, head.schema.types)]
    types = {name: text_type if text else pa.float32() for name, text in zip(names, is_text) if text_type or not text}
    reading = csv.ReadOptions(column_names=None if header else names, block_size=1 << 22)
    return csv.read_csv(path, reading, None, csv.ConvertOptions(column_types=types, include_columns=list(types)))


def write_csv(table, path):
    def text_of(start):
        text = pa.BufferOutputStream()
        csv.write_csv(table.slice(start, 50_000), text, csv.WriteOptions(include_header=start == 0))
        return text.getvalue()

    with open(path, "wb") as file:
        for text in pool.map(text_of, range(0, len(table), 50_000)):
            file.write(text)


def on_device(torch, columns):
    if not torch.cuda.is_available():
        raise ImportError(name="CUDA")
    return torch.stack([torch.from_numpy(cells).cuda() for cells in pool.map(pa.ChunkedArray.to_numpy, columns)], 1)


@script
def kmeans_torch(path, header, k, output=None, append=False):
    """Greedy k-means++ and Lloyd's iteration, with scikit-learn's rule for stopping."""
    import torch

    table = read_csv(path, header)
    rows = on_device(torch, table.columns)
    torch.manual_seed(0)
    norms = (rows * rows).sum(1)

    def squares(points):
        return torch.addmm((points * points).sum(1), rows, points.T, alpha=-2).add_(norms[:, None]).clamp_(min=0)

    centroids = rows[torch.randint(len(rows), (1,))]
    costs = squares(centroids)[:, 0]
    for _ in range(k - 1):
        totals = costs.cumsum(0, dtype=torch.float64)
        draws = torch.rand(2 + int(math.log(k)), device="cuda", dtype=torch.float64) * totals[-1]
        trials = rows[torch.searchsorted(totals, draws)]
        lowered = torch.minimum(squares(trials), costs[:, None])
        best = lowered.sum(0).argmin()
        centroids, costs = torch.cat([centroids, trials[best][None]]), lowered[:, best]
    tolerance = 1e-4 * float(rows.var(0).mean())
    for _ in range(300):
        members = rows.new_zeros(len(rows), k).scatter_(1, squares(centroids).argmin(1, keepdim=True), 1.0)
        counts = members.sum(0)[:, None]
        before, centroids = centroids, torch.where(counts > 0, members.T @ rows / counts, centroids)
        if float(((centroids - before) ** 2).sum()) <= tolerance:
            break
    costs, labels = squares(centroids).min(1)
    if append:
        table = table.append_column("cluster", [labels.cpu().numpy()])
        write_csv(table.append_column("distance", [costs.sqrt().cpu().numpy()]), output)
    elif output:
        write_csv(pa.table({"cluster": labels.cpu().numpy()}), output)
    return {"rows": len(rows), "inertia": float(costs.sum(dtype=torch.float64))}


@script
def kmeans_sklearn(path, header, k, output):
    from sklearn.cluster import KMeans

    rows = np.asarray(read_csv(path, header).combine_chunks().to_batches()[0].to_tensor())
    model = KMeans(k, n_init=1, random_state=0, copy_x=False).fit(rows)
    write_csv(pa.table({"cluster": model.labels_}), output)
    return {"rows": len(rows), "inertia": float(model.inertia_)}


@script
def bayes_train(path, categorical):
    """Arrow's own grouping, which needs neither PyTorch's import nor an upload."""
    table = read_csv(path, False, pa.string(), categorical)
    *features, label = table.column_names
    numbers = [name for name in features if table[name].type == pa.float32()]
    moments = table.group_by(label).aggregate([([], "count_all")] + [(x, f) for x in numbers for f in ("mean", "variance")])
    for name in set(features) - set(numbers):
        table.group_by([label, name]).aggregate([([], "count_all")])
    return {"rows": len(table), "classCounts": moments.sort_by(label)["count_all"].to_pylist()}


@script
def bayes_predict(path, model, output, proba=False):
    """Scores in f64 with the model that gpumine trained, so that the answers can be compared."""
    import torch

    with open(model) as file:
        model = json.load(file)
    numbers, texts = ([f for f in model["features"] if f["kind"] == kind] for kind in ("gaussian", "categorical"))
    table = read_csv(path, False, pa.dictionary(pa.int32(), pa.string()), [f["name"] for f in texts])
    rows = on_device(torch, [table[f["name"]] for f in numbers]).double()

    def tensor(values):
        return torch.tensor(values, dtype=torch.float64, device="cuda")

    means, variances = tensor([f["means"] for f in numbers]), tensor([f["variances"] for f in numbers])
    scores = tensor(model["priors"]).log() - 0.5 * (variances.log() + means**2 / variances).sum(0)
    scores = scores + rows @ (means / variances) - rows**2 @ (0.5 / variances)
    for feature, column in zip(texts, pool.map(lambda f: table[f["name"]].combine_chunks(), texts)):
        counts = tensor(feature["counts"]) + model["alpha"]
        places = [feature["values"].index(text) for text in column.dictionary.to_pylist()]
        scores += (counts / counts.sum(1, keepdim=True)).log().T[places][torch.from_numpy(column.indices.to_numpy()).cuda()]
    best = scores.argmax(1).int().cpu().numpy()
    columns = {"prediction": pa.DictionaryArray.from_arrays(best, model["classes"])}
    if proba:
        columns |= zip((f"proba_{name}" for name in model["classes"]), scores.softmax(1).T.contiguous().cpu().numpy())
    write_csv(pa.table(columns), output)
    return {"rows": len(rows)}


@script
def convert(path, output):
    """Without dictionaries, which only slow it on floats."""
    import pyarrow.parquet as pq

    table = csv.read_csv(path)
    pq.write_table(table, output, use_dictionary=False)
    return {"rows": len(table)}


@script
def read(path):
    import pyarrow.parquet as pq

    began = time.perf_counter()
    rows = np.load(path) if path.endswith(".npy") else pq.read_table(path)
    return {"rows": len(rows), "readMs": 1000 * (time.perf_counter() - began)}


def warm_up():
    """Brings the libraries into the page cache."""
    import pyarrow.parquet
    import sklearn.cluster
    import torch

    torch.ones(8, 8, device="cuda").matmul(torch.ones(8, 8, device="cuda")).argmin(1).cpu()
    return {}
