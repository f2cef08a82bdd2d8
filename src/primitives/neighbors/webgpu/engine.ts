import type {GpuChunk} from '../../../backends/webgpu/chunk.ts'
import {type Kernel, warmUpKernel} from '../../../core/backend.ts'
import {standInSpace} from '../../nearest/space.ts'
import {GpuPoints} from '../../nearest/webgpu/points.ts'
import {filtersOf} from '../chunk-search.ts'
import type {Engine, FilterWidth} from '../engine.ts'
import {neighborKernels} from '../kernels.ts'
import {type Question, searchWarmUp} from '../passes.ts'
import {GpuBatch, type GpuSearch, homesOf} from './batch.ts'
import {rowListBuffers, scratch, sendQueries} from './buffers.ts'
import {cellsShader, LANES, POINTS_OF, SearchShaders, stripsPipeline, TWINS} from './shaders.ts'

/** With fewer, taking the products out of the tensor cores costs more than the shared function. */
const MIN_TENSOR_FEATURES = 9

const wholeFiltersOf = ({featureCount}: GpuPoints, {hasTensorCores}: SearchShaders): FilterWidth[] =>
  hasTensorCores && featureCount >= MIN_TENSOR_FEATURES ? [featureCount, 'direct'] : ['direct']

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
  // These compile while the rows are sorted.
  for (const shader of [shaders.measure, shaders.keep]) void points.compile(shader)
  const search: GpuSearch = {points, shaders, question, identity}
  return {
    rowTileSize: shaders.tileSize,
    queryTileSize: shaders.tileSize,
    wholeFilters: wholeFiltersOf(points, shaders),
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

const warmUp = warmUpKernel(searchWarmUp, (chunk: GpuChunk, {isDot, hasLimit, isMirrored, ...shape}) => {
  const points = new GpuPoints(chunk, standInSpace(shape))
  const shaders = new SearchShaders(chunk.gpu, isDot)
  const [width] = filtersOf(wholeFiltersOf(points, shaders), hasLimit && !isDot ? points.featureCount : 0)
  const panelCount = shaders.panelCountOf(width)
  const filtering =
    width === 'direct'
      ? [shaders.direct]
      : [shaders.tensor(panelCount, isMirrored), shaders.halve(panelCount, true), shaders.halve(panelCount, false)]
  for (const shader of [cellsShader(true), POINTS_OF, TWINS, ...filtering, shaders.measure, shaders.keep])
    void points.compile(shader)
  if (hasLimit) void points.compile(cellsShader(false))
  void stripsPipeline(chunk.gpu)
})

export const kernels: Kernel<GpuChunk>[] = [
  warmUp,
  ...neighborKernels(openEngine, (chunk: GpuChunk, space, rows) => pointsOf(new GpuPoints(chunk, space), rows)),
]
