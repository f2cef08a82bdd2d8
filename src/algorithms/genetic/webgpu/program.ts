// Specialises and compiles the kernels for one run.
import breedWgsl from '../../../../shaders/genetic/breed.wgsl'
import childWgsl from '../../../../shaders/genetic/child.wgsl'
import crossoverWgsl from '../../../../shaders/genetic/crossover.wgsl'
import drawsWgsl from '../../../../shaders/genetic/draws.wgsl'
import genesWgsl from '../../../../shaders/genetic/genes.wgsl'
import islandWgsl from '../../../../shaders/genetic/island.wgsl'
import mutationWgsl from '../../../../shaders/genetic/mutation.wgsl'
import rankWgsl from '../../../../shaders/genetic/rank.wgsl'
import selectionWgsl from '../../../../shaders/genetic/selection.wgsl'
import summarizeWgsl from '../../../../shaders/genetic/summarize.wgsl'
import {type Gpu, ShaderError} from '../../../backends/webgpu/gpu.ts'
import {type Constants, specialize} from '../../../backends/webgpu/wgsl.ts'
import {userFault} from '../../../primitives/user-code/module.ts'
import {blameWgsl, joinWgsl} from '../../../primitives/user-code/wgsl.ts'
import {gapSteps, thresholdOf} from '../draws.ts'
import {codeCount, type Layout, layoutOf} from '../genome.ts'
import {islandSize, runLengthOf, type Setup} from '../kernel.ts'
import {
  ISLAND_CROSSOVERS,
  MOST_SELECTION_TRIES,
  MUTATIONS,
  movesGenes,
  ROULETTE_FLOOR,
  SELECTIONS,
} from '../operators.ts'
import {deviceData} from './problem-data.ts'
import {headOf, restOf} from '../ranking.ts'
import type {DeviceProblem} from './problems.ts'

/** How islands lie on the device. It follows from the setup alone, so an island is tallied alike on every worker. */
export interface Shape extends Layout {
  /** Records set aside for each island. */
  capacity: number
  laneCount: number
  turnCount: number
  tileCount: number
  markWordCount: number
  scratchWordCount: number
  isInPlace: boolean
}

export interface Program {
  breed: GPUComputePipeline
  summarize: GPUComputePipeline
  rank?: GPUComputePipeline
  dataWords: Uint32Array
}

const MOST_REGISTER_WORDS = 4
const MOST_PRIVATE_WORDS = 256
const MOST_TILES = 65_535
/** An island of this size fills a device even with several children an invocation. */
const LARGE_ISLAND = 2 ** 16

const USER_NAMES = ['gene', 'GENE_COUNT']
const USER_CONTRACT = 'The WGSL must declare `fn fitness() -> f32`. It may use gene(i: u32), GENE_COUNT and data.NAME.'

export function shapeOf(setup: Setup, problem: DeviceProblem): Shape {
  const layout = layoutOf(setup.genome, setup.isWide)
  const capacity = islandSize(setup, 0)
  const laneCount = capacity < LARGE_ISLAND ? 64 : 256
  const turnCount = capacity < LARGE_ISLAND ? 1 : Math.max(8, Math.ceil(capacity / laneCount / MOST_TILES))
  const tileCount = Math.ceil(capacity / laneCount / turnCount)
  const markWordCount = setup.genome.type === 'permutation' ? Math.ceil(layout.geneCount / 32) : 0
  const scratchWordCount = markWordCount + (problem.scratchWordCount ?? 0)
  const isInPlace = layout.wordCount + scratchWordCount > MOST_PRIVATE_WORDS
  return {...layout, capacity, laneCount, turnCount, tileCount, markWordCount, scratchWordCount, isInPlace}
}

/** One flag for each operator, such as CROSSES_ONE_POINT. */
const flagsFor = (prefix: string, names: readonly string[], chosen: string): Constants =>
  Object.fromEntries(names.map((name) => [`${prefix}_${name.toUpperCase().replace('-', '_')}`, name === chosen]))

function islandConstants(setup: Setup, shape: Shape): Constants {
  return {
    CAPACITY: shape.capacity,
    RECORD_WORD_COUNT: shape.recordWordCount,
    IS_WIDE: shape.isWide,
    LANE_COUNT: shape.laneCount,
    TILE_COUNT: shape.tileCount,
    SUM_SCALE: 2 ** -Math.ceil(Math.log2(shape.capacity)),
    ELITE_COUNT: setup.elite,
    ...flagsFor('SELECTS_BY', SELECTIONS, setup.selection),
  }
}

function breedConstants(setup: Setup, shape: Shape, problem: DeviceProblem): Constants {
  const {genome} = setup
  const entrantCount = setup.selection === 'tournament' ? setup.tournamentSize : 1
  const isInRegisters = shape.wordCount <= MOST_REGISTER_WORDS
  const isTileOneRun = shape.turnCount > 1 && runLengthOf(setup) === shape.turnCount * shape.laneCount
  return {
    ...islandConstants(setup, shape),
    ...problem.constants,
    ...flagsFor('CROSSES', ISLAND_CROSSOVERS, setup.crossover),
    ...flagsFor('MUTATES', MUTATIONS, setup.mutation),
    TURN_COUNT: shape.turnCount,
    GENE_COUNT: shape.geneCount,
    GENE_BITS: shape.geneBits,
    GENES_PER_WORD: shape.genesPerWord,
    WORD_COUNT: shape.wordCount,
    MARK_WORD_COUNT: shape.markWordCount,
    SCRATCH_WORD_COUNT: shape.scratchWordCount,
    IS_IN_PLACE: shape.isInPlace,
    IS_IN_REGISTERS: isInRegisters,
    // A second copy of the problem's code pays only where a child is quickly made.
    HAS_PLAIN_TILES: isTileOneRun && isInRegisters && setup.elite <= 1 && !problem.improves,
    IS_REAL: genome.type === 'reals',
    IS_INTEGER: genome.type === 'integers',
    IS_PERMUTATION: genome.type === 'permutation',
    CODE_COUNT: codeCount(genome, 0),
    MAXIMIZES: setup.direction === 'maximize',
    IMPROVES: problem.improves ?? false,
    ENTRANT_COUNT: entrantCount,
    BOTH_ENTRANT_COUNT: 2 * entrantCount,
    RUN_LENGTH: runLengthOf(setup),
    ROULETTE_FLOOR,
    MOST_SELECTION_TRIES,
    CROSSOVER_THRESHOLD: thresholdOf(setup.crossoverRate),
    MOVES_GENES: movesGenes(setup.mutation),
    MUTATION_THRESHOLD: thresholdOf(setup.mutationRate),
    MUTATION_SCALE: setup.mutationScale,
    HAS_GAP_STEPS: !movesGenes(setup.mutation) && gapSteps(setup.mutationRate, genome.length) !== undefined,
    GAP_SEARCH_DEPTH: 32 - Math.clz32(genome.length),
  }
}

/**
 * `//#each NAME COUNT` to `//#end` is a loop that is written out if it is short. A driver that keeps such a loop waits
 * for each read before it starts the next.
 */
function writeLoops(source: string, constants: Constants): string {
  return source.replace(/\/\/#each (\w+) (\w+)\n(.*?)\/\/#end/gs, (_, name: string, count: string, body: string) =>
    Number(constants[count]) <= MOST_REGISTER_WORDS
      ? `//#unroll n ${count}\n{\nlet ${name} = u32($n);\n${body}}\n//#end`
      : `for (var ${name} = 0u; ${name} < ${count}; ${name}++) {\n${body}}`,
  )
}

async function compileBreed(
  gpu: Gpu,
  constants: Constants,
  {wgsl = '', userWgsl}: DeviceProblem,
  dataWgsl: string,
): Promise<GPUComputePipeline> {
  const parts = [islandWgsl, drawsWgsl, childWgsl, genesWgsl, selectionWgsl, crossoverWgsl, mutationWgsl, breedWgsl]
  const kernel = specialize(constants, writeLoops([...parts, wgsl].join('\n'), constants))
  if (userWgsl) gpu.requireIndexChecks()
  const code = userWgsl ? joinWgsl(userWgsl.text, kernel, USER_NAMES) : kernel
  try {
    return await gpu.pipeline('breed', `${code}\n${dataWgsl}`)
  } catch (error) {
    if (!userWgsl || !(error instanceof ShaderError)) throw error
    const [{line, message}] = error.faults
    if (line > code.split('\n').length) {
      const cure = 'Rename the constant in `data`, or whatever else in the WGSL has a name that is taken.'
      throw userFault(userWgsl.file, undefined, `WGSL cannot declare its data: ${message}`, cure)
    }
    throw blameWgsl(userWgsl, line, message, USER_CONTRACT)
  }
}

export async function compileProgram(gpu: Gpu, setup: Setup, shape: Shape, problem: DeviceProblem): Promise<Program> {
  const {limits} = gpu.device
  const data = deviceData(problem.data, problem.isScattered ?? false, limits.maxComputeWorkgroupStorageSize)
  const constants = islandConstants(setup, shape)
  const rankConstants = {
    ...constants,
    RANKS_ELITE: setup.elite > 1,
    RANK_LANE_COUNT: shape.capacity < LARGE_ISLAND ? 256 : Math.min(1024, limits.maxComputeWorkgroupSizeX),
    INDEX_BYTE_COUNT: Math.ceil(Math.log2(shape.capacity) / 8),
  }
  const needsRank = setup.elite > 1 || setup.selection === 'truncation'
  const [breed, summarize, rank] = await Promise.all([
    compileBreed(gpu, breedConstants(setup, shape, problem), problem, data.wgsl),
    gpu.pipeline(
      'summarize',
      specialize(
        {...constants, STOP_HEAD: headOf(setup.stopMerit), STOP_REST: restOf(setup.stopMerit)},
        islandWgsl,
        summarizeWgsl,
      ),
    ),
    needsRank ? gpu.pipeline('rank', specialize(rankConstants, islandWgsl, rankWgsl)) : undefined,
  ])
  return {breed, summarize, rank, dataWords: data.words}
}
