"""Generations of the text problem in JAX, with gpumine's operators."""

import statistics
import time

import jax
import jax.numpy as jnp


def program(work, gene_axis):
    """Genes are bytes, laid out [gene, individual] (axis 0) or [individual, gene] (axis 1)."""
    count, islands, symbols, run = work["population"], work["islands"], work["symbolCount"], work["runLength"]
    size, length = count // islands, len(work["target"])
    shape = (length, count) if gene_axis == 0 else (count, length)
    per_gene = lambda values: jnp.expand_dims(values, 1 - gene_axis)
    per_child = lambda values: jnp.expand_dims(values, gene_axis)
    take = lambda genes, index: jnp.take(genes, index, axis=1 - gene_axis, mode="clip")
    score = lambda genes: (genes == per_gene(jnp.array(work["target"], jnp.uint8))).sum(gene_axis, dtype=jnp.uint8)
    threshold = lambda rate: jnp.uint32(rate * 2**32)

    def generation(state, key):
        """The first child of each island is its elite."""
        genes, fitness = state
        run_key, child_key, gene_key = jax.random.split(key, 3)
        own = jnp.arange(count, dtype=jnp.uint32)
        offsets = jnp.repeat(jax.random.bits(run_key, (4, -(-count // run))) % size, run, axis=1)[:, :count]
        rivals = own // size * size + (offsets + own % run) % size
        rival_fitness = jnp.take(fitness, rivals, mode="clip")
        first = jnp.where(rival_fitness[1] > rival_fitness[0], rivals[1], rivals[0])
        second = jnp.where(rival_fitness[3] > rival_fitness[2], rivals[3], rivals[2])
        is_elite = own % size == 0
        best = fitness.reshape(islands, size).argmax(1).astype(jnp.uint32)
        first = jnp.where(is_elite, own + jnp.repeat(best, size), first)
        # One draw decides both whether to cross and where, and one a gene both whether it mutates and to what.
        draws = jax.random.bits(child_key, (count,))
        cut = jnp.where((draws < threshold(work["crossoverRate"])) & ~is_elite, 1 + draws % (length - 1), length)
        from_first = per_gene(jnp.arange(length, dtype=jnp.uint32)) < per_child(cut)
        children = jnp.where(from_first, take(genes, first), take(genes, second))
        noise = jax.random.bits(gene_key, shape)
        mutates = (noise < threshold(work["mutationRate"])) & ~per_child(is_elite)
        children = jnp.where(mutates, (noise % symbols).astype(jnp.uint8), children)
        fitness = score(children)
        return (children, fitness), (fitness.max(), fitness.sum(dtype=jnp.uint32))

    def start(key):
        genes = (jax.random.bits(key, shape) % symbols).astype(jnp.uint8)
        return genes, score(genes)

    evolve = lambda state, key: jax.lax.scan(generation, state, jax.random.split(key, work["generations"]))
    return jax.jit(start), jax.jit(evolve)


def generations(work, gene_axis, generator):
    start, evolve = program(work, gene_axis)
    start_key, key = jax.random.split(jax.random.key(0, impl=generator))
    state = start(start_key)
    _, (_, totals) = evolve(state, key)
    mean = int(totals[-1]) / work["population"]
    times = []
    for _ in range(work["repeats"]):
        began = time.perf_counter()
        jax.block_until_ready(evolve(state, key))
        times.append(1000 * (time.perf_counter() - began) / work["generations"])
    return {"ms": statistics.median(times), "mean": mean, "device": jax.devices()[0].device_kind}
