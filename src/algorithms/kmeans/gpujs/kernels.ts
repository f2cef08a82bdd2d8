// Assignment runs in GPU.js. Reference: nearestCentroid in src/algorithms/kmeans/reference.ts.

import type {GpuJsChunk} from '../../../backends/gpujs/chunk.ts'
import {type GpuJs, tilesOf} from '../../../backends/gpujs/gpujs.ts'
import {CpuEngine} from '../cpu/engine.ts'
import {kmeansKernels} from '../engine-kernels.ts'
import {nearestCentroid} from '../reference.ts'
import type {Space} from '../space.ts'

// GPU.js rounds as its mode does, so it gives −1 where the two nearest centroids are within rounding of each other.
const NEAREST_SOURCE = `function (points, centroids, factor, slack, limit) {
  let winner = 0;
  let best = limit;
  let second = limit;
  for (let cluster = 0; cluster < this.constants.k; cluster++) {
    let sum = 0;
    for (let feature = 0; feature < this.constants.featureCount; feature++) {
      const gap = points[this.thread.x][feature] - centroids[cluster][feature];
      sum += gap * gap;
    }
    if (sum < best) {
      second = best;
      best = sum;
      winner = cluster;
    } else if (sum < second) {
      second = sum;
    }
  }
  if (second > best * factor + slack) {
    return winner;
  }
  return -1;
}`

/** Covers squares that a device flushes to zero. */
const SLACK = 1e-30
const LIMIT = 1e38

class GpuJsEngine extends CpuEngine {
  private readonly gpuJs: GpuJs

  constructor(chunk: GpuJsChunk, space: Space) {
    super(chunk, space)
    this.gpuJs = chunk.gpuJs
  }

  protected override findNearest(centroids: Float32Array, address: number): void {
    const {chunk, space} = this
    const featureCount = space.slots.length
    const kernel = {source: NEAREST_SOURCE, constants: {k: centroids.length / featureCount, featureCount}}
    // Two sums, each off by an ulp a step here and by half of one in the shared function.
    const factor = 1 + 4 * (featureCount + 4) * 2 ** -23
    const cells = chunk.cells()
    const assignments = chunk.view(Uint32Array, address, chunk.rowCount)
    for (const {first, count} of tilesOf(chunk.rowCount, featureCount)) {
      const grids = [this.pointsOf(first, count), centroids].map((values) => ({values, width: featureCount}))
      const winners = this.gpuJs.run(kernel, count, ...grids, factor, SLACK, LIMIT)
      for (let row = first; row < first + count; row++) {
        const winner = winners[row - first]
        assignments[row] =
          winner < 0 ? nearestCentroid(space, cells.subarray(row * chunk.width), centroids).cluster : winner
      }
    }
  }

  private pointsOf(first: number, count: number): Float32Array {
    const {slots, factors} = this.space
    const cells = this.chunk.cells()
    const points = new Float32Array(count * slots.length)
    for (let at = 0, start = first * this.chunk.width; at < points.length; start += this.chunk.width) {
      for (let feature = 0; feature < slots.length; feature++)
        points[at++] = cells[start + slots[feature]] * factors[feature]
    }
    return points
  }
}

export const kernels = kmeansKernels<GpuJsChunk>((chunk, space) => new GpuJsEngine(chunk, space))
