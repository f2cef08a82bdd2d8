import productsSource from '../../../shaders/pca/products.wgsl'
import projectSource from '../../../shaders/pca/project.wgsl'
import rangesSource from '../../../shaders/pca/ranges.wgsl'
import keysSource from '../../../shaders/quantiles/keys.wgsl'
import gridSource from '../../../shaders/shared/grid.wgsl'
import localTotals from '../../../shaders/shared/local-totals.wgsl'
import rowsSource from '../../../shaders/shared/rows.wgsl'
import totalsSource from '../../../shaders/shared/totals.wgsl'
import {viewKernel} from '../../backends/kernel-table.ts'
import {type GpuChunk, ROW_PADDING} from '../../backends/webgpu/chunk.ts'
import {passKernel} from '../../core/backend.ts'
import {TOTAL_BYTES, type Totals} from '../fixed-point.ts'
import {GpuPoints} from '../nearest/webgpu/points.ts'
import {valueOf} from '../quantiles/keys.ts'
import {
  type Centring,
  MAX_VALUE,
  productsPass,
  projectedView,
  type Projection,
  quadCountOf,
  rangesPass,
  TILE_TOTALS,
  tileCountOf,
} from './passes.ts'

/** 256 rows an invocation, whose products then fit 32 bits. */
const STRIPE_ROWS = 8192
const TEAMS = 8
/** Tiles are listed by bands of so many lines, so that a workgroup's tiles share their quads. */
const BAND_LINES = 4

function padded(values: ArrayLike<number>, length: number): Float32Array {
  const longer = new Float32Array(length)
  longer.set(values)
  return longer
}

function listTiles(quadCount: number): Uint32Array {
  const tiles = new Uint32Array(4 * tileCountOf(quadCount))
  let at = 0
  for (let top = 0; top < quadCount; top += BAND_LINES) {
    const end = Math.min(quadCount, top + BAND_LINES)
    for (let right = 0; right < end; right++) {
      for (let left = Math.max(top, right); left < end; left++, at += 4) {
        tiles.set([left, right, tileCountOf(left) + right], at)
      }
    }
  }
  return tiles
}

async function sumProducts(chunk: GpuChunk, {space, centres}: Centring): Promise<Totals> {
  const quadCount = quadCountOf(centres.length)
  const TILES = tileCountOf(quadCount)
  const bytes = TOTAL_BYTES * TILE_TOTALS * TILES
  const buffer = chunk.buffer('products', bytes)
  const sources = [totalsSource, localTotals, productsSource]
  const kernel = await new GpuPoints(chunk, space).bind(
    {label: 'pca/products', sources, constants: {TEAMS, STRIPE_ROWS, TILES, AHEAD: 2}},
    [
      chunk.buffer('centres', padded([...centres, -MAX_VALUE], 4 * quadCount)),
      chunk.buffer('tiles', listTiles(quadCount)),
      buffer,
    ],
  )
  const [totals] = await chunk
    .commands()
    .dispatch(kernel, Math.ceil(chunk.rowCount / STRIPE_ROWS) * Math.ceil(TILES / TEAMS))
    .finish({buffer, bytes})
  return new Uint32Array(totals)
}

async function project(
  chunk: GpuChunk,
  {space, centres, weights, sources}: Projection,
  target: GpuChunk,
): Promise<void> {
  const points = new GpuPoints(chunk, space)
  const TARGET_QUADS = target.quadCount
  const BAND = Math.min(4, TARGET_QUADS)
  const slots = new Int32Array(4 * TARGET_QUADS).fill(-1)
  slots.set(sources)
  const kernel = await points.bind(
    {label: 'pca/project', sources: [projectSource], constants: {TARGET_QUADS, BAND, ROWS: 4}},
    [
      chunk.buffer('centres', points.padded(centres)),
      chunk.buffer('weights', padded(weights, 16 * points.quadCount * TARGET_QUADS)),
      chunk.buffer('sources', slots),
      target.rows,
    ],
  )
  await chunk
    .commands()
    .dispatch(kernel, Math.ceil(chunk.rowCount / ROW_PADDING) * Math.ceil(TARGET_QUADS / BAND))
    .finish()
}

async function findRanges(chunk: GpuChunk): Promise<Float32Array> {
  const {gpu, quadCount: QUADS, rowCount} = chunk
  const sources = [gridSource, rowsSource, keysSource, rangesSource]
  const pipeline = await gpu.specialized('pca/ranges', {QUADS, STRIPE_ROWS}, ...sources)
  const buffer = chunk.buffer('ranges', 32 * QUADS)
  const kernel = gpu.bind(pipeline, [chunk.buffer('row count', Uint32Array.of(rowCount)), chunk.rows, buffer])
  const [keys] = await chunk
    .commands()
    .dispatch(kernel, Math.ceil(rowCount / STRIPE_ROWS) * QUADS)
    .finish({buffer, bytes: 8 * chunk.width})
  return Float32Array.from(new Uint32Array(keys), (key, at) => valueOf(at % 2 === 0 ? ~key >>> 0 : key))
}

export const kernels = [passKernel(productsPass, sumProducts), passKernel(rangesPass, findRanges)]

export const views = [
  viewKernel(projectedView, (chunk: GpuChunk, {handle, value}) =>
    chunk.cached(projectedView.name, handle, async () => {
      const target = chunk.derive(value.sources)
      await project(chunk, value, target)
      return target
    }),
  ),
]
