import binsSource from '../../../../shaders/quantiles/bins.wgsl'
import classifySource from '../../../../shaders/bayes/classify.wgsl'
import type {GpuChunk} from '../../../backends/webgpu/chunk.ts'
import type {BlockSpan} from '../../../core/backend.ts'
import {gatherRows} from '../../../primitives/gather.ts'
import {decideUnsureRows, estimateProbabilities, unsureRows} from '../exact-costs.ts'
import type {ClassifyParameters, Predictions} from '../kernels.ts'
import {COST_LIMIT, type Scorer, TERM_KINDS, TERM_WORDS, UNSURE} from '../scorer.ts'
import {bayesPipeline} from './shader.ts'

const WORKGROUP_ROWS = 128
/** A trip to the device costs more than scoring a block does, so the blocks that follow it are scored with it. */
const LOOK_AHEAD_ROWS = 2 ** 21

/** For blocks that lie end to end in the chunk. */
async function classifyBlocks(
  chunk: GpuChunk,
  {scorer, labelSlot}: ClassifyParameters,
  blocks: BlockSpan[],
): Promise<Predictions[]> {
  const [{start}] = blocks
  const rowCount = blocks.reduce((total, block) => total + block.rowCount, 0)
  const {terms, edges, roundedCosts, stride, factor, slack} = scorer
  const lineLength = stride / 4
  const constants = {
    GAUSSIAN: TERM_KINDS.gaussian,
    CATEGORICAL: TERM_KINDS.categorical,
    BINNED: TERM_KINDS.binned,
    MULTINOMIAL: TERM_KINDS.multinomial,
    UNSURE,
    COST_LIMIT,
    VECTORS: [8, 6, 4].find((count) => lineLength % count === 0) ?? 2,
    HAS_LABELS: labelSlot !== undefined,
  }
  const pipeline = await bayesPipeline(chunk, 'classify', constants, binsSource, classifySource)
  const shape = [start, rowCount, terms.length / TERM_WORDS, lineLength, labelSlot ?? 0, edges.length, blocks.length]
  const params = Uint32Array.of(...shape, ...new Uint32Array(Float32Array.of(factor, slack).buffer))
  const edgesAndEnds = Uint32Array.from([...edges, ...blocks.map((block) => block.start + block.rowCount - 1)])
  const model = [terms, edgesAndEnds, roundedCosts].map((table) => chunk.buffer('model', table))
  const sizes = [4 * rowCount * (constants.HAS_LABELS ? 2 : 1), 8 * blocks.length]
  const reads = sizes.map((bytes) => ({buffer: chunk.buffer('predictions', bytes), bytes}))
  const buffers = [chunk.buffer('parameters', params), chunk.rows, ...model, ...reads.map(({buffer}) => buffer)]
  const commands = chunk.commands().dispatch(chunk.gpu.bind(pipeline, buffers), Math.ceil(rowCount / WORKGROUP_ROWS))
  const [results, skipped] = (await commands.finish(...reads)).map((bytes) => new Uint32Array(bytes))

  const classes = results.subarray(0, rowCount)
  const unsure = unsureRows(classes)
  if (unsure.length > 0) {
    const cells = await gatherRows(
      chunk,
      unsure.map((row) => start + row),
    )
    decideUnsureRows(scorer, classes, unsure, cells, (index) => index * 4 * chunk.quadCount)
  }
  return blocks.map((block, index) => {
    const part = (first: number): Uint32Array =>
      results.subarray(first + block.start - start).subarray(0, block.rowCount)
    const labels =
      labelSlot === undefined ? undefined : {codes: part(rowCount), texts: chunk.dictionaries[labelSlot] ?? []}
    return {classes: part(0), labels, missingCount: skipped[2 * index], unseenCount: skipped[2 * index + 1]}
  })
}

export async function classify(
  chunk: GpuChunk,
  parameters: ClassifyParameters,
  block: BlockSpan,
): Promise<Predictions> {
  const key = `${parameters.scorer.key} ${parameters.labelSlot}`
  const ready = chunk.cached('bayes.predictions', key, () => new Map<number, Predictions>())
  if (!ready.has(block.id)) {
    const blocks = [block]
    for (const next of chunk.blocks.slice(chunk.blocks.indexOf(block) + 1)) {
      if (ready.has(next.id) || next.start + next.rowCount - block.start > LOOK_AHEAD_ROWS) break
      blocks.push(next)
    }
    for (const [index, predictions] of (await classifyBlocks(chunk, parameters, blocks)).entries()) {
      ready.set(blocks[index].id, predictions)
    }
  }
  const predictions = ready.get(block.id) as Predictions
  ready.delete(block.id)
  return predictions
}

export async function probabilities(
  chunk: GpuChunk,
  {scorer}: {scorer: Scorer},
  {start, rowCount}: BlockSpan,
): Promise<Predictions> {
  const cells = await gatherRows(
    chunk,
    new Uint32Array(rowCount).map((_, row) => start + row),
  )
  return estimateProbabilities(scorer, cells, rowCount, 4 * chunk.quadCount)
}
