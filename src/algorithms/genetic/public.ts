// The functions that the library exports, and what they take.
import {
  CALLBACK,
  COLUMN,
  COLUMNS,
  duration,
  either,
  NUMBER,
  oneOf,
  PATH,
  RECORD,
  renamed,
  SETTINGS,
  SWITCH,
  TARGET,
  TEXT,
} from '../../core/option-kinds.ts'
import {publicFunction} from '../../core/public-function.ts'
import {CHECKPOINT_OPTIONS, FORMAT_OPTIONS, JOB_OPTIONS} from '../../primitives/shared-options.ts'
import * as genetic from './library.ts'
import {CROSSOVERS, MUTATIONS, SELECTIONS} from './operators.ts'

const EVOLVING = {
  ...JOB_OPTIONS,
  ...CHECKPOINT_OPTIONS,
  population: NUMBER,
  islands: NUMBER,
  migrationInterval: NUMBER,
  selection: oneOf(SELECTIONS),
  tournamentSize: NUMBER,
  truncationShare: NUMBER,
  elite: NUMBER,
  crossover: oneOf(CROSSOVERS),
  crossoverRate: NUMBER,
  mutation: oneOf(MUTATIONS),
  mutationRate: NUMBER,
  mutationScale: NUMBER,
  generations: NUMBER,
  stopFitness: NUMBER,
  stall: NUMBER,
  ...duration('timeLimit'),
  history: TARGET,
  onResult: CALLBACK,
}
const FROM_TABLE = {...EVOLVING, ...FORMAT_OPTIONS, guardFormulas: SWITCH}
const FILE_OR_STDIN = {file: {...PATH, isOptional: true}}

/** `gpumine ga hello-world` */
export const evolveText: typeof genetic.evolveText = publicFunction('evolveText', genetic.evolveText, {
  options: {...EVOLVING, target: TEXT},
})

/** `gpumine ga tsp` */
export const solveTsp: typeof genetic.solveTsp = publicFunction('solveTsp', genetic.solveTsp, {
  arguments: FILE_OR_STDIN,
  options: {...FROM_TABLE, metric: oneOf(['euclidean', 'haversine']), columns: COLUMNS},
})

/** `gpumine ga knapsack` */
export const solveKnapsack: typeof genetic.solveKnapsack = publicFunction('solveKnapsack', genetic.solveKnapsack, {
  arguments: FILE_OR_STDIN,
  options: {...FROM_TABLE, capacity: NUMBER, value: COLUMN, weight: COLUMN},
})

/** `gpumine ga run` */
export const evolveProblem: typeof genetic.evolveProblem = publicFunction('evolveProblem', genetic.evolveProblem, {
  arguments: {problem: either(PATH, RECORD)},
  options: {...FROM_TABLE, table: PATH, settings: SETTINGS, set: renamed('settings', SETTINGS)},
})
