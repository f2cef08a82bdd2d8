"""Generations of the text problem in PyTorch, with gpumine's operators."""

import statistics
import time

import torch

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def program(work):
    """Genes are bytes, laid out [individual, gene]."""
    count, islands, symbols, run = work["population"], work["islands"], work["symbolCount"], work["runLength"]
    size, length = count // islands, len(work["target"])
    crossover_threshold, mutation_threshold = (int(work[rate] * 2**24) for rate in ("crossoverRate", "mutationRate"))
    target = torch.tensor(work["target"], dtype=torch.uint8, device=DEVICE)
    draw = lambda limit, *shape: torch.randint(limit, shape, dtype=torch.int32, device=DEVICE)
    counting = lambda limit: torch.arange(limit, dtype=torch.int32, device=DEVICE)
    score = lambda genes: (genes == target).sum(-1, dtype=torch.uint8)

    def generation(genes, fitness):
        """The first child of each island is its elite."""
        starts = counting(islands)[:, None] * size
        offsets = draw(size, 4, islands, (size + run - 1) // run, 1)
        rivals = starts + ((offsets + counting(run)) % size).flatten(2)[..., :size]
        rival_fitness = fitness[rivals]
        first = torch.where(rival_fitness[1] > rival_fitness[0], rivals[1], rivals[0])
        second = torch.where(rival_fitness[3] > rival_fitness[2], rivals[3], rivals[2])
        is_elite = counting(size) == 0
        first = torch.where(is_elite, starts + fitness.view(islands, size).argmax(1, keepdim=True).int(), first)
        # One draw decides both whether to cross and where, and one a gene both whether it mutates and to what.
        draws = draw(2**24, islands, size)
        cut = torch.where((draws < crossover_threshold) & ~is_elite, 1 + draws % (length - 1), length)
        children = torch.where(counting(length) < cut[..., None], genes[first], genes[second])
        noise = draw(2**24, islands, size, length)
        mutates = (noise < mutation_threshold) & ~is_elite[:, None]
        children = torch.where(mutates, (noise % symbols).to(torch.uint8), children).view(count, length)
        fitness = score(children)
        return children, fitness, fitness.max(), fitness.sum()

    genes = draw(symbols, count, length).to(torch.uint8)
    return (genes, score(genes)), generation


def generations(work, compiled):
    torch.manual_seed(0)
    start, generation = program(work)
    step = torch.compile(generation, fullgraph=True, dynamic=False) if compiled else generation

    def evolve():
        genes, fitness = start
        for _ in range(work["generations"]):
            genes, fitness, _, total = step(genes, fitness)
        return int(total) / work["population"]

    mean = evolve()
    times = []
    for _ in range(work["repeats"]):
        began = time.perf_counter()
        evolve()
        times.append(1000 * (time.perf_counter() - began) / work["generations"])
    device = torch.cuda.get_device_name() if DEVICE == "cuda" else DEVICE
    return {"ms": statistics.median(times), "mean": mean, "device": device}
