// Assignment runs in GPU.js. Reference: nearestAnchor in src/primitives/nearest/reference.ts.

import type {GpuJsChunk} from '../../../backends/gpujs/chunk.ts'
import {type GpuJs, tilesOf} from '../../../backends/gpujs/gpujs.ts'
import {CpuSearch} from '../cpu/search.ts'
import type {Anchors} from '../passes.ts'
import {nearestAnchor} from '../reference.ts'
import {searchKernels} from '../search.ts'
import type {Space} from '../space.ts'

// GPU.js rounds as its mode does, so it gives −1 where the two nearest anchors are within rounding of each other.
const NEAREST_SOURCE = `function (points, anchors, factor, slack, limit) {
  let winner = 0;
  let best = limit;
  let second = limit;
  for (let index = 0; index < this.constants.k; index++) {
    let sum = 0;
    for (let feature = 0; feature < this.constants.featureCount; feature++) {
      const gap = points[this.thread.x][feature] - anchors[index][feature];
      sum += gap * gap;
    }
    if (sum < best) {
      second = best;
      best = sum;
      winner = index;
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

class GpuJsSearch extends CpuSearch {
  private readonly gpuJs: GpuJs

  constructor(chunk: GpuJsChunk, space: Space) {
    super(chunk, space)
    this.gpuJs = chunk.gpuJs
  }

  protected override find({value: anchors}: Anchors): void {
    const address = this.byRow('assignments')
    const {chunk, space} = this
    const featureCount = space.slots.length
    const kernel = {source: NEAREST_SOURCE, constants: {k: anchors.length / featureCount, featureCount}}
    // Two sums, each off by an ulp a step here and by half of one in the shared function.
    const factor = 1 + 4 * (featureCount + 4) * 2 ** -23
    const cells = chunk.cells()
    const assignments = chunk.view(Uint32Array, address, chunk.rowCount)
    for (const {first, count} of tilesOf(chunk.rowCount, featureCount)) {
      const grids = [this.pointsOf(first, count), anchors].map((values) => ({values, width: featureCount}))
      const winners = this.gpuJs.run(kernel, count, ...grids, factor, SLACK, LIMIT)
      for (let row = first; row < first + count; row++) {
        const winner = winners[row - first]
        assignments[row] = winner < 0 ? nearestAnchor(space, cells.subarray(row * chunk.width), anchors).index : winner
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

export const gpuJsSearchOf = (chunk: GpuJsChunk, space: Space): CpuSearch =>
  chunk.cached('nearest', space.key, () => new GpuJsSearch(chunk, space))

export const kernels = searchKernels(gpuJsSearchOf)
