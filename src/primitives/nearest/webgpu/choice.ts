// Chooses among the kernels that assign rows. They all give the same assignments, so the choice is about time alone.
import type {Gpu} from '../../../backends/webgpu/gpu.ts'
import {UserError} from '../../../core/errors.ts'
import {directShader} from './direct.ts'
import type {Filter, Follower} from './filter.ts'
import {narrowFilter} from './narrow.ts'
import type {GpuPoints, Shader} from './points.ts'
import {tensorFilter} from './tensor.ts'

/** Rows × anchors × features that the direct kernel does in about the time that a filter takes to compile. */
const WORK_WORTH_COMPILING = 4e11
/** Below these, a filter's fixed costs for each row outweigh the arithmetic that it saves. */
const MIN_FILTERED_FEATURES = 8
const MIN_TENSOR_K = 48

/** By device, then by shader: the work done without it, and whether it has been compiled. */
const ledgers = new WeakMap<Gpu, Map<string, {work: number; isReady: boolean}>>()

/** A filter is compiled once the direct kernel has spent as long as that takes, and waited for if one pass would. */
function isWorthUsing(points: GpuPoints, k: number, {shaders}: Filter): boolean {
  const {gpu, rowCount} = points.chunk
  const ledger = ledgers.get(gpu) ?? new Map<string, {work: number; isReady: boolean}>()
  ledgers.set(gpu, ledger)
  const key = `${points.shapeKey} ${Object.values(shaders[0].constants ?? {}).join()}`
  const entry = ledger.get(key) ?? {work: 0, isReady: false}
  ledger.set(key, entry)
  const work = rowCount * k * points.featureCount
  entry.work += work
  if (entry.isReady || entry.work < WORK_WORTH_COMPILING) return entry.isReady
  // A failure shows when the shader is used.
  void Promise.allSettled(shaders.map((shader) => points.compile(shader))).then(() => (entry.isReady = true))
  return work >= WORK_WORTH_COMPILING
}

const filtersPay = ({chunk, featureCount}: GpuPoints): boolean =>
  !chunk.gpu.isSoftware && featureCount >= MIN_FILTERED_FEATURES

/** The shaders that so many searches of so many rows will most likely use. */
export function expectedShaders(points: GpuPoints, k: number, rowCount: number, searchCount: number): Shader[] {
  const work = rowCount * k * points.featureCount
  const isFiltered = filtersPay(points) && k >= MIN_TENSOR_K && work * searchCount >= WORK_WORTH_COMPILING
  const shaders = (isFiltered && tensorFilter(points, k)?.shaders) || []
  return shaders.length > 0 && work >= WORK_WORTH_COMPILING ? shaders : [directShader(points, k), ...shaders]
}

/**
 * For tests and benchmarks, GPUMINE_KMEANS_KERNEL names a kernel to use wherever it can run. `eager` leaves the choice
 * as it is, but compiles a filter at once.
 */
export function chooseFilter(points: GpuPoints, k: number, follower?: Follower): Filter | undefined {
  const forced = process.env.GPUMINE_KMEANS_KERNEL
  const narrow = (): Filter | undefined => narrowFilter(points, k, follower)
  const tensor = (): Filter | undefined => tensorFilter(points, k)
  if (forced === 'direct') return undefined
  if (forced === 'narrow' || forced === 'tensor') {
    const filter = forced === 'narrow' ? narrow() : tensor()
    return filter && {...filter, maxRunOffDistancesPerRow: Infinity}
  }
  if (forced && forced !== 'eager') {
    const cure = 'Set it to direct, narrow, tensor or eager, or unset it.'
    throw new UserError(`GPUMINE_KMEANS_KERNEL is "${forced}".`, {code: 'bad-flag', cure})
  }
  if (!filtersPay(points)) return undefined
  const filter = k >= MIN_TENSOR_K ? tensor() : narrow()
  return filter && (forced || isWorthUsing(points, k, filter)) ? filter : undefined
}
