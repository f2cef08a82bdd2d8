// Fitness runs in GPU.js, and breeding on the CPU. References: the scorers in src/algorithms/genetic/problems/.

import type {GpuJsChunk} from '../../../backends/gpujs/chunk.ts'
import {type GpuJs, type Grid, tilesOf} from '../../../backends/gpujs/gpujs.ts'
import {evolveKernel} from '../cpu/evolve.ts'
import {type Genome, layoutOf, PackedGenome} from '../genome.ts'
import type {Setup} from '../kernel.ts'
import {scorerOf} from '../objective.ts'
import {tourScorer, tourTables} from '../problems/tour-fitness.ts'
import type {Scorer} from '../scorer.ts'

const sumOverGenes = (term: string): string => `function (genes, table) {
  let total = 0;
  let previous = genes[this.thread.x][this.constants.last];
  for (let at = 0; at < this.constants.geneCount; at++) {
    const gene = genes[this.thread.x][at];
    total += ${term};
    previous = gene;
  }
  return total;
}`

const TEXT_SOURCE = sumOverGenes('1 - Math.min(1, Math.abs(gene - table[0][at]))')
const KNAPSACK_SOURCE = sumOverGenes('gene * table[0][at]')
const TOUR_SOURCE = sumOverGenes('table[previous][gene]')

function scoreWith(
  gpuJs: GpuJs,
  genome: Genome,
  source: string,
  numbers: ArrayLike<number>,
  unit: number,
): Scorer['scoreRecords'] {
  const layout = layoutOf(genome)
  const {geneCount, recordWordCount} = layout
  const packed = new PackedGenome(layout)
  const codes = new Int32Array(geneCount)
  const kernel = {source, constants: {geneCount, last: geneCount - 1}}
  const table: Grid = {values: new Float32Array(numbers), width: geneCount}
  return (records) => {
    const scores = new Float32Array(records.length / recordWordCount)
    for (const {first, count} of tilesOf(scores.length, geneCount)) {
      const values = new Float32Array(count * geneCount)
      for (let row = 0; row < count; row++) {
        packed.load(records, (first + row) * recordWordCount)
        packed.unpack(codes)
        values.set(codes, row * geneCount)
      }
      scores.set(gpuJs.run(kernel, count, {values, width: geneCount}, table), first)
    }
    return scores.map((score) => score * unit)
  }
}

function gpuJsScorer({gpuJs}: GpuJsChunk, {objective, genome, isWide}: Setup): Scorer {
  // GPU.js gives only f32.
  if (isWide) return scorerOf(objective, genome)
  switch (objective.kind) {
    case 'text':
      return {...scorerOf(objective, genome), scoreRecords: scoreWith(gpuJs, genome, TEXT_SOURCE, objective.target, 1)}
    case 'knapsack':
      return {
        ...scorerOf(objective, genome),
        scoreRecords: scoreWith(gpuJs, genome, KNAPSACK_SOURCE, objective.values, objective.unit),
      }
    case 'tour': {
      const tables = tourTables(objective)
      return {
        ...tourScorer(objective, tables),
        scoreRecords: scoreWith(gpuJs, genome, TOUR_SOURCE, tables.legs, objective.unit),
      }
    }
    // GPU.js translates only a part of JavaScript, and some of that wrongly, so a user's function runs as it is.
    case 'user':
      return scorerOf(objective, genome)
  }
}

export const kernels = [evolveKernel(gpuJsScorer)]
