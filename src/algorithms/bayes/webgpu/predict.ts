import classifySource from '../../../../shaders/bayes/classify.wgsl'
import binsSource from '../../../../shaders/quantiles/bins.wgsl'
import type {GpuChunk} from '../../../backends/webgpu/chunk.ts'
import {gatherRows} from '../../../primitives/gather.ts'
import type {SkippedCells} from '../exact-costs.ts'
import {type ChunkScorer, COST_LIMIT, TERM_KINDS, TERM_WORDS, UNSURE} from '../scorer.ts'
import {type Classes, fitsBytes, memoryForClasses, type ScoringDevice, type Span} from '../scoring.ts'
import {bayesPipeline} from './shader.ts'

const WORKGROUP_ROWS = 512
/** Rows are sent off in slices, so that the classes of one come back while the next is scored. */
const SLICE_ROWS = 2 ** 22

async function classify(
  chunk: GpuChunk,
  scorer: ChunkScorer,
  {start, rowCount}: Span,
): Promise<SkippedCells & {classes: Classes}> {
  const {terms, edges, roundedCosts, stride, factor, slack} = scorer
  const lineLength = stride / 4
  const constants = {
    GAUSSIAN: TERM_KINDS.gaussian,
    CATEGORICAL: TERM_KINDS.categorical,
    BINNED: TERM_KINDS.binned,
    MULTINOMIAL: TERM_KINDS.multinomial,
    UNSURE,
    COST_LIMIT,
    VECTORS: [6, 4].find((count) => lineLength % count === 0) ?? 2,
    AS_BYTES: fitsBytes(scorer.classCount),
  }
  const pipeline = await bayesPipeline(chunk, 'classify', constants, binsSource, classifySource)
  const classBytes = constants.AS_BYTES ? 1 : 4
  const paddedBytes = (count: number): number => 4 * Math.ceil((count * classBytes) / 4)
  const firsts = Array.from({length: Math.ceil(rowCount / SLICE_ROWS)}, (_, slice) => slice * SLICE_ROWS)
  const tables = [terms, edges, roundedCosts]
  const key = JSON.stringify([constants, start, rowCount, tables.map(({length}) => length)])
  const {model, slices} = chunk.cached('bayes.classify', key, () => {
    const model = tables.map(({byteLength}) => chunk.buffer('model', byteLength))
    const slices = firsts.map((first) => {
      const bytes = paddedBytes(Math.min(SLICE_ROWS, rowCount - first))
      const [params, results, counts] = [24, bytes, 8].map((size) => chunk.buffer('predictions', size))
      return {
        first,
        bytes,
        params,
        results,
        counts,
        bound: chunk.gpu.bind(pipeline, [params, chunk.rows, ...model, results, counts]),
      }
    })
    return {model, slices}
  })
  for (const [place, table] of tables.entries()) chunk.gpu.write(model[place], table)

  const into = memoryForClasses(paddedBytes(rowCount))
  const skipped = {missingCount: 0, unseenCount: 0}
  await Promise.all(
    slices.map(async ({first, bytes, params, results, counts, bound}) => {
      const count = Math.min(SLICE_ROWS, rowCount - first)
      const shape = [start + first, count, terms.length / TERM_WORDS, lineLength]
      chunk.gpu.write(params, Uint32Array.of(...shape, ...new Uint32Array(Float32Array.of(factor, slack).buffer)))
      const [, read] = await chunk
        .commands()
        .clear(counts)
        .dispatch(bound, Math.ceil(count / WORKGROUP_ROWS))
        .finish({buffer: results, bytes, into, intoOffset: first * classBytes}, {buffer: counts, bytes: 8})
      const [missingCount, unseenCount] = new Uint32Array(read)
      skipped.missingCount += missingCount
      skipped.unseenCount += unseenCount
    }),
  )
  return {classes: constants.AS_BYTES ? new Uint8Array(into, 0, rowCount) : new Uint32Array(into), ...skipped}
}

export const GPU_SCORING: ScoringDevice<GpuChunk> = {
  classify,
  async cellsOf(chunk, {start, rowCount}, places) {
    const rows = places?.map((place) => start + place) ?? new Uint32Array(rowCount).map((_, row) => start + row)
    return {cells: await gatherRows(chunk, rows), width: 4 * chunk.quadCount}
  },
}
