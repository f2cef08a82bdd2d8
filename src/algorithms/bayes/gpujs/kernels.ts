// Scores run in GPU.js. Reference: logJoint in src/algorithms/bayes/reference.ts; scorer.ts beside it has the bound.
import {setImmediate as nextTurn} from 'node:timers/promises'
import type {GpuJsChunk} from '../../../backends/gpujs/chunk.ts'
import {type Grid, tilesOf} from '../../../backends/gpujs/gpujs.ts'
import type {Kernel} from '../../../core/backend.ts'
import {binOf, keyOf} from '../../../primitives/quantiles/keys.ts'
import {kernels as cpuKernels} from '../cpu/kernels.ts'
import {cellsOf, CPU_SCORING} from '../cpu/predict.ts'
import type {SkippedCells} from '../exact-costs.ts'
import {type ChunkScorer, COST_LIMIT, TERM_KINDS, TERM_WORDS, UNSURE} from '../scorer.ts'
import {type Classes, scoringKernels, type Span} from '../scoring.ts'

// `lines` holds each cell's line of the costs: negated for a Gaussian term, and 0 for a cell that is left out.
const CLASSIFY_SOURCE = `function (cells, lines, costs, factor, slack, limit) {
  let winner = 0;
  let best = 2 * limit;
  let second = 2 * limit;
  for (let place = 0; place < this.constants.classCount; place++) {
    let total = costs[0][place];
    for (let term = 0; term < this.constants.termCount; term++) {
      const cell = cells[this.thread.x][term];
      const line = lines[this.thread.x][term];
      if (line > 0) {
        total += cell * costs[line][place];
      } else if (line < 0) {
        const first = Math.abs(line);
        const gap = (cell - costs[first][place]) * costs[first + 1][place];
        total += gap * gap + costs[first + 2][place];
      }
    }
    if (total < best) {
      second = best;
      best = total;
      winner = place;
    } else if (total < second) {
      second = total;
    }
  }
  if (best < limit && Math.sqrt(second) > Math.sqrt(best) * factor + slack) {
    return winner;
  }
  return -1;
}`

/** The kernel's `cells` and `lines` for rows of `width` slots. */
function encode({terms, edges}: ChunkScorer, rows: Float32Array, width: number, skipped: SkippedCells): Grid[] {
  const termCount = terms.length / TERM_WORDS
  const [cells, lines] = [0, 1].map(() => new Float32Array((rows.length / width) * termCount))
  for (let term = 0; term < termCount; term++) {
    const [kind, slot, line, valueCount, firstEdge] = terms.subarray(term * TERM_WORDS)
    for (let from = slot, to = term; from < rows.length; from += width, to += termCount) {
      const cell = rows[from]
      if (Number.isNaN(cell)) {
        skipped.missingCount++
      } else if (kind === TERM_KINDS.gaussian || kind === TERM_KINDS.multinomial) {
        cells[to] = cell
        lines[to] = kind === TERM_KINDS.gaussian ? -line : line
      } else if (kind === TERM_KINDS.categorical && edges[firstEdge + cell] >= valueCount) {
        skipped.unseenCount++
      } else {
        cells[to] = 1
        lines[to] =
          line +
          (kind === TERM_KINDS.binned ? binOf(keyOf(cell), edges, firstEdge, valueCount - 1) : edges[firstEdge + cell])
      }
    }
  }
  return [cells, lines].map((values) => ({values, width: termCount}))
}

async function classify(
  chunk: GpuJsChunk,
  scorer: ChunkScorer,
  block: Span,
): Promise<SkippedCells & {classes: Classes}> {
  const {classCount, roundedCosts, stride, factor, slack} = scorer
  const termCount = scorer.terms.length / TERM_WORDS
  const kernel = {source: CLASSIFY_SOURCE, constants: {classCount, termCount}}
  const costs = {values: roundedCosts.filter((_, at) => at % stride < classCount), width: classCount}
  const rough = {classes: new Uint32Array(block.rowCount), missingCount: 0, unseenCount: 0}
  for (const {first, count} of tilesOf(block.rowCount, termCount)) {
    const {cells: rows} = cellsOf(chunk, {start: block.start + first, rowCount: count})
    const winners = chunk.gpuJs.run(
      kernel,
      count,
      ...encode(scorer, rows, chunk.width, rough),
      costs,
      factor,
      slack,
      COST_LIMIT,
    )
    for (let row = 0; row < count; row++) rough.classes[first + row] = winners[row] < 0 ? UNSURE : winners[row]
    await nextTurn()
  }
  return rough
}

export const kernels: Kernel<GpuJsChunk>[] = [...cpuKernels, ...scoringKernels<GpuJsChunk>({...CPU_SCORING, classify})]
