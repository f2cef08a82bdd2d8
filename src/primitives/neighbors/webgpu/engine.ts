import type {GpuChunk} from '../../../backends/webgpu/chunk.ts'
import type {Kernel} from '../../../core/backend.ts'
import {GpuPoints} from '../../nearest/webgpu/points.ts'
import {neighborKernels} from '../kernels.ts'
import type {Engine} from '../engine.ts'
import type {Question} from '../passes.ts'
import {GpuBatch, type GpuSearch, homesOf} from './batch.ts'
import {rowListBuffers, scratch, sendQueries} from './buffers.ts'
import {LANES, POINTS_OF, SearchShaders, TWINS} from './shaders.ts'

/** With fewer, taking the products out of the tensor cores costs more than the shared function. */
const MIN_TENSOR_FEATURES = 9

async function pointsOf(points: GpuPoints, rows: Uint32Array): Promise<Float32Array> {
  const {chunk, quadCount} = points
  const bytes = 16 * quadCount * rows.length
  const buffer = scratch(chunk, 'points', bytes)
  const kernel = await points.bind(POINTS_OF, [
    scratch(chunk, 'chosen rows', rows),
    buffer,
    scratch(chunk, 'count of points', Uint32Array.of(rows.length)),
  ])
  const [cells] = await chunk
    .commands()
    .dispatch(kernel, Math.ceil(bytes / 16 / LANES))
    .finish({buffer, bytes})
  return new Float32Array(cells)
}

async function twinsOf(points: GpuPoints): Promise<Uint32Array> {
  const {chunk} = points
  const bytes = 4 * chunk.rowCount
  const twins = chunk.buffer('twins', bytes)
  const kernel = await points.bind(TWINS, [chunk.buffer('table of twins', 2 * bytes), twins])
  const [words] = await chunk
    .commands()
    .dispatch(kernel, Math.ceil(chunk.rowCount / LANES))
    .finish({buffer: twins, bytes})
  return new Uint32Array(words)
}

function openEngine(chunk: GpuChunk, question: Question, identity: string): Engine {
  const points = new GpuPoints(chunk, question.space)
  const shaders = new SearchShaders(chunk.gpu, question.isDot)
  const multiplies = shaders.hasTensorCores && points.featureCount >= MIN_TENSOR_FEATURES
  // These compile while the rows are sorted.
  for (const shader of [shaders.measure, shaders.keep]) void points.compile(shader)
  const search: GpuSearch = {points, shaders, question, identity}
  return {
    rowTileSize: shaders.tileSize,
    queryTileSize: shaders.tileSize,
    wholeFilters: multiplies ? [points.featureCount, 'direct'] : ['direct'],
    twins: () => twinsOf(points),
    homes: (anchors) => homesOf(points, anchors, chunk.rowCount),
    points: (rows) => pointsOf(points, rows),
    async openRowLists(start, k) {
      const buffers = (search.rowLists = await rowListBuffers(chunk, start, k))
      if (!buffers) return undefined
      return async (first, count) => {
        const [lists, entries] = await chunk
          .commands()
          .finish(
            {buffer: buffers.lists, offset: 16 * first, bytes: 16 * count},
            {buffer: buffers.entries, offset: 8 * k * first, bytes: 8 * k * count},
          )
        return {lists: new Uint32Array(lists), entries: new Uint32Array(entries)}
      }
    },
    openBatch: async (rows, pieces, queryCount) =>
      new GpuBatch(search, rows, await sendQueries(chunk, pieces), queryCount),
  }
}

export const kernels: Kernel<GpuChunk>[] = neighborKernels(openEngine, (chunk, space, rows) =>
  pointsOf(new GpuPoints(chunk, space), rows),
)
