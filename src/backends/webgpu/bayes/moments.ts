import lanesSource from '../../../../shaders/bayes/moment-lanes.wgsl'
import fineSource from '../../../../shaders/bayes/sum-fine-moments.wgsl'
import coarseSource from '../../../../shaders/bayes/sum-moments.wgsl'
import totalsSource from '../../../../shaders/shared/totals.wgsl'
import {
  type CoarseMomentsPartial,
  emptyCoarseMoments,
  emptyFineMoments,
  type FineMomentsParameters,
  labelCountOf,
  type MomentsParameters,
  type MomentsPartial,
} from '../../../algorithms/bayes/kernels.ts'
import {addMomentLimbs, fineLimbs, firstLimbOf, type Limb} from '../../../algorithms/bayes/limbs.ts'
import {quadsOf} from '../../../algorithms/bayes/packing.ts'
import {TOTAL_BYTES, TOTAL_WORDS} from '../../../algorithms/fixed-point.ts'
import type {GpuChunk} from '../chunk.ts'
import type {Read} from '../commands.ts'
import type {Constants} from '../wgsl.ts'
import {bayesPipeline} from './shader.ts'

const COARSE_LIMBS: Limb[] = [
  {moment: 'weights', shift: 0},
  {moment: 'sums', shift: 0},
  {moment: 'squares', shift: 0},
  {moment: 'squares', shift: 42},
]
const COARSE_WORDS_PER_BANK = 5
const BANK_COUNT = 32
const QUAD_WORDS = 12
const BATCH_ROWS = 2048
export const TUNE = {threads: 256, loads: 4, workgroups: 2048, mostBatches: 16, source: coarseSource, tag: 0}

/** A dispatch as shaders/bayes/moment-lanes.wgsl lays it out. */
interface Sweep {
  constants: Constants & {WINDOW_CLASSES: number}
  workgroupCount: number
  buffers: GPUBuffer[]
  totals: Read
}

/** The widest group of quads that leaves at most a quarter of the lanes idle. */
const groupQuadsOf = (quadCount: number): number =>
  [8, 4, 2].find((size) => quadCount >= 0.75 * size * Math.ceil(quadCount / size)) ?? 1

function planSweep(chunk: GpuChunk, parameters: FineMomentsParameters, wordsPerBank: number, limbCount: number): Sweep {
  const {labels, columns, weights} = parameters
  const classCount = labelCountOf(chunk, labels)
  const quads = quadsOf(columns)
  const groupQuads = groupQuadsOf(quads.length)
  const groupCount = Math.ceil(quads.length / groupQuads)
  const mostClasses = Math.floor(
    chunk.gpu.device.limits.maxComputeWorkgroupStorageSize / (4 * BANK_COUNT * wordsPerBank),
  )
  const windowCount = Math.ceil(classCount / mostClasses)
  // Whole eights, so that chunks which differ by a rare class share a shader.
  const windowClasses = Math.min(mostClasses, 8 * Math.ceil(classCount / windowCount / 8))
  const batchCount = Math.ceil((chunk.rowCount * groupCount * windowCount) / BATCH_ROWS / TUNE.workgroups)
  const stripeRows = BATCH_ROWS * Math.min(batchCount, TUNE.mostBatches)

  const packed = new Int32Array(groupCount * groupQuads * QUAD_WORDS)
  for (let place = 0; place < groupCount * groupQuads; place++) {
    const {index, columns: own} = quads[place] ?? {index: quads[0].index, columns: [-1, -1, -1, -1]}
    packed.set([...own.map((column) => columns[column]?.exponent ?? 0), ...own, index], place * QUAD_WORDS)
  }
  const shape = [chunk.rowCount, stripeRows, groupCount, windowCount, classCount, columns.length]
  const params = Int32Array.of(...shape, labels.slot, weights?.slot ?? 0, weights?.exponent ?? 0)
  const bytes = classCount * columns.length * limbCount * TOTAL_BYTES
  const totals = chunk.buffer('moments', bytes)
  return {
    constants: {THREADS: TUNE.threads, GROUP_QUADS: groupQuads, WINDOW_CLASSES: windowClasses},
    workgroupCount: Math.ceil(chunk.rowCount / stripeRows) * groupCount * windowCount,
    buffers: [chunk.buffer('parameters', params), chunk.rows, chunk.buffer('quads', packed), totals],
    totals: {buffer: totals, bytes},
  }
}

export async function sumMoments(chunk: GpuChunk, parameters: MomentsParameters): Promise<CoarseMomentsPartial> {
  const partial = emptyCoarseMoments(parameters)
  if (labelCountOf(chunk, parameters.labels) === 0) return partial
  const {constants, workgroupCount, buffers, totals} = planSweep(
    chunk,
    parameters,
    COARSE_WORDS_PER_BANK,
    COARSE_LIMBS.length,
  )
  const own = {
    TAG: TUNE.tag,
    LOADS: chunk.gpu.isSoftware ? 1 : TUNE.loads,
    OWNED: Math.ceil((constants.WINDOW_CLASSES * BANK_COUNT) / TUNE.threads),
  }
  const pipeline = await bayesPipeline(
    chunk,
    'sum-moments',
    {...constants, ...own},
    totalsSource,
    lanesSource,
    TUNE.source,
  )
  const bytes = 4 * parameters.columns.length
  const rounded = chunk.buffer('rounded columns', bytes)
  const [sums, flags] = await chunk
    .commands()
    .dispatch(chunk.gpu.bind(pipeline, [...buffers, rounded]), workgroupCount)
    .finish(totals, {buffer: rounded, bytes})
  addMomentLimbs(partial, chunk, parameters, COARSE_LIMBS, {words: new Uint32Array(sums), wordCount: TOTAL_WORDS})
  partial.rounded.set(new Uint32Array(flags))
  return partial
}

export async function sumFineMoments(chunk: GpuChunk, parameters: FineMomentsParameters): Promise<MomentsPartial> {
  const partial = emptyFineMoments(parameters)
  if (labelCountOf(chunk, parameters.labels) === 0) return partial
  const isWeighted = parameters.weights !== undefined
  const limbs = fineLimbs(isWeighted)
  const {constants, workgroupCount, buffers, totals} = planSweep(chunk, parameters, limbs.length, limbs.length)
  const own = {
    IS_WEIGHTED: isWeighted,
    LIMBS: limbs.length,
    SUM_LIMB: firstLimbOf(limbs, 'sums'),
    SQUARE_LIMB: firstLimbOf(limbs, 'squares'),
  }
  const pipeline = await bayesPipeline(
    chunk,
    'sum-fine-moments',
    {...constants, ...own},
    totalsSource,
    lanesSource,
    fineSource,
  )
  const [sums] = await chunk.commands().dispatch(chunk.gpu.bind(pipeline, buffers), workgroupCount).finish(totals)
  addMomentLimbs(partial, chunk, parameters, limbs, {words: new Uint32Array(sums), wordCount: TOTAL_WORDS})
  return partial
}
