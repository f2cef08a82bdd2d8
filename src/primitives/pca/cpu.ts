import {BATCH_ROWS, inBatches} from '../../backends/cpu/batches.ts'
import type {CpuChunk} from '../../backends/cpu/chunk.ts'
import {viewKernel} from '../../backends/kernel-table.ts'
import {type BlockSpan, mapKernel, passKernel} from '../../core/backend.ts'
import {TOTAL_BYTES, TOTAL_WORDS, type Totals} from '../fixed-point.ts'
import {CpuPoints, type Sweeps} from '../nearest/cpu/points.ts'
import {
  type Centring,
  cellsMap,
  productsPass,
  projectedView,
  type Projection,
  projectMap,
  quadCountOf,
  rangesPass,
  TILE_TOTALS,
  tileCountOf,
} from './passes.ts'

/** The rows whose values are widened at a time. Two quads of them lie in the first cache. */
const ROOM_ROWS = 128

function sumProducts(chunk: CpuChunk, {space, centres}: Centring): Totals {
  const points = new CpuPoints(chunk, space)
  const quadCount = quadCountOf(centres.length)
  const count = TILE_TOTALS * tileCountOf(quadCount)
  const address = points.writePoints(centres)
  const values = chunk.allocate(32 * ROOM_ROWS * quadCount)
  const [sums, totals] = [chunk.allocate(8 * count), chunk.allocate(TOTAL_BYTES * count)]
  const sweeps = points.sweeps<'sumProducts'>('pca')
  inBatches(0, chunk.rowCount, (from, to) => {
    for (let start = from; start < to; start += ROOM_ROWS) {
      sweeps.sumProducts(start, Math.min(to, start + ROOM_ROWS), address, values, ROOM_ROWS, sums)
    }
    sweeps.flush(sums, 0, totals, 0, 1, 1, count)
  })
  return chunk.view(Uint32Array, totals, count * TOTAL_WORDS).slice()
}

function project(
  chunk: CpuChunk,
  {space, centres, weights, sources}: Projection,
  {start, rowCount}: Pick<BlockSpan, 'start' | 'rowCount'>,
  target: Float32Array,
): Float32Array {
  const points = new CpuPoints(chunk, space)
  const width = sources.length
  const [centresAt, weightsAt] = [points.writePoints(centres), chunk.copyIn(weights)]
  const batch = chunk.allocate(4 * width * (Math.min(rowCount, BATCH_ROWS) + 3))
  const sweeps = points.sweeps<'project'>('pca')
  inBatches(start, start + rowCount, (from, to) => {
    sweeps.project(from, to, centresAt, weightsAt, width, batch)
    target.set(chunk.view(Float32Array, batch, (to - from) * width), (from - start) * width)
  })
  const cells = chunk.cells()
  for (const [slot, source] of sources.entries()) {
    if (source < 0) continue
    for (let row = 0; row < rowCount; row++) target[row * width + slot] = cells[(start + row) * chunk.width + source]
  }
  return target
}

function findRanges(chunk: CpuChunk): Float32Array {
  const {rows, width} = chunk
  const ends = [Infinity, -Infinity].map((end) => chunk.copyIn(new Float32Array(width).fill(end)))
  const sweeps = chunk.wasm<Sweeps<'findRanges'>>('pca')
  inBatches(0, chunk.rowCount, (from, to) => sweeps.findRanges(rows + 4 * width * from, to - from, width, ...ends))
  const views = ends.map((address) => chunk.view(Float32Array, address, width))
  return Float32Array.from({length: 2 * width}, (_, at) => views[at % 2][at >> 1])
}

export const kernels = [
  passKernel(productsPass, sumProducts),
  passKernel(rangesPass, findRanges),
  mapKernel(cellsMap, (chunk: CpuChunk, _, {start, rowCount}) =>
    chunk.cells().slice(start * chunk.width, (start + rowCount) * chunk.width),
  ),
  mapKernel(projectMap, (chunk: CpuChunk, projection, block) =>
    project(chunk, projection, block, new Float32Array(block.rowCount * projection.sources.length)),
  ),
]

export const views = [
  viewKernel(projectedView, (chunk: CpuChunk, {handle, value}) =>
    chunk.cached(projectedView.name, handle, () => {
      const target = chunk.derive(value.sources)
      project(chunk, value, {start: 0, rowCount: chunk.rowCount}, target.cells())
      return target
    }),
  ),
]
