import labelsSource from '../../../../shaders/bayes/labels.wgsl'
import lanesSource from '../../../../shaders/bayes/moment-lanes.wgsl'
import fineSource from '../../../../shaders/bayes/sum-fine-moments.wgsl'
import coarseSource from '../../../../shaders/bayes/sum-moments.wgsl'
import totalsSource from '../../../../shaders/shared/totals.wgsl'
import type {GpuChunk} from '../../../backends/webgpu/chunk.ts'
import type {Constants} from '../../../backends/webgpu/wgsl.ts'
import {TOTAL_BYTES, TOTAL_WORDS} from '../../../primitives/fixed-point.ts'
import {placesOfCodes} from '../../../primitives/texts/texts.ts'
import {
  type CoarseMomentsParameters,
  type CoarseMomentsPartial,
  emptyCoarseMoments,
  emptyFineMoments,
  labelCountOf,
  type MomentsParameters,
  type MomentsPartial,
} from '../kernels.ts'
import {addMomentLimbs, fineLimbs, firstLimbOf} from '../limbs.ts'
import {quadsOf} from '../packing.ts'
import {bayesPipeline, foldBuffer} from './shader.ts'

const MOMENTS = ['weights', 'sums', 'squares'] as const
const COARSE_WORDS_PER_BANK = 5
const BANK_COUNT = 32
const QUAD_WORDS = 12
const BINDING_ALIGNMENT = 256
const QUADS_START = BINDING_ALIGNMENT
const BATCH_ROWS = 2048
/** A word holds the sum of this many batches of the fine kernel's limbs. */
const MOST_BATCHES = 16
const WANTED_WORKGROUPS = 2048
const WANTED_THREADS = 512

/** What differs between the two kernels. */
interface MomentsKernel {
  name: string
  source: string
  totalsPerCell: number
  wordsPerBank: number
  constants: Constants
  /** Bytes of binding 4, if the shader has one. */
  flagBytes?: number
}

/** The widest group of quads that leaves at most a quarter of the lanes idle. */
const groupQuadsOf = (quadCount: number): number =>
  [8, 4, 2].find((size) => quadCount >= 0.75 * size * Math.ceil(quadCount / size)) ?? 1

/** A dispatch as shaders/bayes/moment-lanes.wgsl lays it out. */
function planSweep(chunk: GpuChunk, {labels, columns, weights}: MomentsParameters, wordsPerBank: number) {
  const {limits} = chunk.gpu.device
  const classCount = labelCountOf(chunk, labels)
  const quads = quadsOf(columns)
  const groupQuads = groupQuadsOf(quads.length)
  const groupCount = Math.ceil(quads.length / groupQuads)
  const mostClasses = Math.floor(limits.maxComputeWorkgroupStorageSize / (4 * BANK_COUNT * wordsPerBank))
  const windowCount = Math.ceil(classCount / mostClasses)
  // Whole eights, so that chunks which differ by a rare class share a shader.
  const windowClasses = Math.min(mostClasses, 8 * Math.ceil(classCount / windowCount / 8))
  const batchCount = Math.ceil((chunk.rowCount * groupCount * windowCount) / BATCH_ROWS / WANTED_WORKGROUPS)
  const stripeRows = BATCH_ROWS * Math.min(batchCount, MOST_BATCHES)

  // Parameters and quads share a buffer, because each write costs a trip to the driver.
  const words = new Int32Array(QUADS_START / 4 + groupCount * groupQuads * QUAD_WORDS)
  const shape = [chunk.rowCount, stripeRows, groupCount, windowCount, classCount, columns.length]
  words.set([...shape, labels.slot, weights?.slot ?? 0, weights?.exponent ?? 0])
  for (let place = 0; place < groupCount * groupQuads; place++) {
    const {index, columns: own} = quads[place] ?? {index: quads[0].index, columns: [-1, -1, -1, -1]}
    const exponents = own.map((column) => (column < 0 ? 0 : columns[column].exponent))
    words.set([...exponents, ...own, index], QUADS_START / 4 + place * QUAD_WORDS)
  }
  const threads = Math.min(WANTED_THREADS, limits.maxComputeInvocationsPerWorkgroup)
  return {
    words,
    constants: {THREADS: threads, GROUP_QUADS: groupQuads, WINDOW_CLASSES: windowClasses},
    workgroupCount: Math.ceil(chunk.rowCount / stripeRows) * groupCount * windowCount,
  }
}

async function sweep(
  chunk: GpuChunk,
  parameters: MomentsParameters,
  kernel: MomentsKernel,
): Promise<{totals: Uint32Array; flags: Uint32Array}> {
  const {name, source, totalsPerCell, wordsPerBank, flagBytes = 0} = kernel
  const sumBytes = labelCountOf(chunk, parameters.labels) * parameters.columns.length * totalsPerCell * TOTAL_BYTES
  if (sumBytes === 0) return {totals: new Uint32Array(), flags: new Uint32Array()}
  const {words, constants, workgroupCount} = planSweep(chunk, parameters, wordsPerBank)
  const all = {...constants, ...kernel.constants, HAS_FOLD: parameters.fold !== undefined}
  const pipeline = await bayesPipeline(chunk, name, all, totalsSource, lanesSource, labelsSource, source)
  const flagsStart = Math.ceil(sumBytes / BINDING_ALIGNMENT) * BINDING_ALIGNMENT
  const bytes = flagsStart + flagBytes
  const folds = foldBuffer(chunk, parameters.fold)
  const {input, output, bound} = chunk.cached(
    `bayes.${name}`,
    JSON.stringify([all, words.length, sumBytes, bytes]),
    () => {
      const [input, output] = [chunk.buffer('columns', words.byteLength), chunk.buffer('moments', bytes)]
      const bound = chunk.gpu.bind(pipeline, [
        {buffer: input, size: QUADS_START},
        chunk.rows,
        {buffer: input, offset: QUADS_START},
        {buffer: output, size: sumBytes},
        flagBytes > 0 ? {buffer: output, offset: flagsStart} : undefined,
        folds,
      ])
      return {input, output, bound}
    },
  )
  chunk.gpu.write(input, words)
  const [results] = await chunk.commands().clear(output).dispatch(bound, workgroupCount).finish({buffer: output, bytes})
  return {totals: new Uint32Array(results), flags: new Uint32Array(results, flagsStart)}
}

export async function sumMoments(chunk: GpuChunk, parameters: CoarseMomentsParameters): Promise<CoarseMomentsPartial> {
  const partial = emptyCoarseMoments(parameters)
  const kernel = {
    name: 'sum-moments',
    source: coarseSource,
    totalsPerCell: MOMENTS.length,
    wordsPerBank: COARSE_WORDS_PER_BANK,
    constants: {IS_COMPLETE: parameters.isComplete ?? false},
    flagBytes: 4 * parameters.columns.length,
  }
  const {totals, flags} = await sweep(chunk, parameters, kernel)
  const places = placesOfCodes(chunk, parameters.labels)
  const classWords = parameters.columns.length * TOTAL_WORDS
  let start = 0
  for (const moment of MOMENTS) {
    for (const place of places) {
      partial[moment].set(totals.subarray(start, start + classWords), place * classWords)
      start += classWords
    }
  }
  partial.rounded.set(flags)
  return partial
}

export async function sumFineMoments(chunk: GpuChunk, parameters: MomentsParameters): Promise<MomentsPartial> {
  const partial = emptyFineMoments(parameters)
  const isWeighted = parameters.weights !== undefined
  const limbs = fineLimbs(isWeighted)
  const constants = {
    IS_WEIGHTED: isWeighted,
    LIMBS: limbs.length,
    SUM_LIMB: firstLimbOf(limbs, 'sums'),
    SQUARE_LIMB: firstLimbOf(limbs, 'squares'),
  }
  const sizes = {totalsPerCell: limbs.length, wordsPerBank: limbs.length}
  const {totals} = await sweep(chunk, parameters, {name: 'sum-fine-moments', source: fineSource, ...sizes, constants})
  addMomentLimbs(partial, chunk, parameters, limbs, {words: totals, wordCount: TOTAL_WORDS})
  return partial
}
