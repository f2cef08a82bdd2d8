// A user's fitness on the CPU: a function, which may be asynchronous, or an outside command.
import {availableParallelism} from 'node:os'
import {
  blameUser,
  callUser,
  evaluateUserModule,
  type UserModule,
  userFault,
} from '../../../primitives/user-code/module.ts'
import type {UserWgsl} from '../../../primitives/user-code/wgsl.ts'
import {decodeGenes, type Genome, inUserTerms, type PackedGenome} from '../genome.ts'
import type {Scorer} from '../scorer.ts'
import {ScoreQueue} from './score-queue.ts'
import {type Command, scoreByCommand} from './user-command.ts'

export type DataValue = number | number[] | number[][] | Float64Array | Float32Array | Int32Array | Uint32Array

/** Constants that a fitness function reads as `data.NAME`. */
export type ProblemData = Record<string, DataValue>

export type ProblemSettings = Record<string, number | string | boolean>

export interface FitnessDefinition<Data = ProblemData, Settings = ProblemSettings> {
  fitness?(genes: Float64Array, data: Data, settings: Settings): number | PromiseLike<number>
  /** A program that reads the genes on stdin and prints the fitness, or a function that gives one. */
  command?: Command | ((genes: Float64Array, data: Data, settings: Settings) => Command)
}

export interface UserObjective {
  kind: 'user'
  module: UserModule
  wgsl?: UserWgsl
  data: ProblemData
  settings?: ProblemSettings
  /** How many commands or promises one worker waits for at once. */
  concurrency?: number
  /** Where commands run, on a machine that has it. */
  folder?: string
  /** Its entry in `localProblems`. */
  id?: string
}

/** What cannot travel, for the runs that this thread has started. */
export const localProblems = new Map<string | undefined, {definition?: FitnessDefinition; signal: AbortSignal}>()

const PROMISES_AT_ONCE = 32

const isPromise = (value: unknown): value is PromiseLike<unknown> =>
  typeof (value as PromiseLike<unknown> | undefined)?.then === 'function'

function checked(fitness: unknown, {file}: UserModule): number {
  if (typeof fitness === 'number') return fitness
  const cure = 'Return a number on every path: NaN for an individual that cannot be scored.'
  throw userFault(
    file,
    undefined,
    `fitness() returned ${fitness === undefined ? 'nothing' : `a ${typeof fitness}`}.`,
    cure,
  )
}

export function userScorer(objective: UserObjective, genome: Genome): Scorer {
  const {module, data, settings = {}, concurrency, folder} = objective
  const local = localProblems.get(objective.id)
  const problem = local?.definition ?? (evaluateUserModule(module) as FitnessDefinition)
  const {command} = problem
  const queue = new ScoreQueue(concurrency ?? (command ? availableParallelism() : PROMISES_AT_ONCE), local?.signal)
  const genesOf = (child: PackedGenome, genes = new Float64Array(genome.length)): Float64Array => {
    decodeGenes(genome, child, genes)
    return genes
  }
  if (command) {
    const run = (genes: Float64Array, signal: AbortSignal): Promise<number> => {
      const words = typeof command === 'function' ? callUser(module, () => command(genes, data, settings)) : command
      const input = String(inUserTerms(genome, Array.from(genes)))
      return scoreByCommand(words, input, {file: module.file, folder, signal})
    }
    return {fitness: (child) => queue.add(child.words.join(), run.bind(undefined, genesOf(child)))}
  }

  const call = (genes: Float64Array): unknown => {
    if (!problem.fitness) {
      const cure = 'Add fitness(genes, data) to the file, or run with --backend webgpu.'
      throw userFault(module.file, undefined, 'its fitness is in WGSL only, and this worker does not run WebGPU.', cure)
    }
    try {
      return problem.fitness(genes, data, settings)
    } catch (error) {
      throw blameUser(module, error)
    }
  }
  const later = (child: PackedGenome, start: () => unknown): number | Promise<number> =>
    queue.add(child.words.join(), async () => {
      try {
        return checked(await start(), module)
      } catch (error) {
        throw blameUser(module, error)
      }
    })
  const reused = new Float64Array(genome.length)
  let hasPromised = false
  return {
    fitness(child): number | Promise<number> {
      if (hasPromised) return later(child, call.bind(undefined, genesOf(child)))
      const fitness = call(genesOf(child, reused))
      if (typeof fitness === 'number' || !isPromise(fitness)) return checked(fitness, module)
      hasPromised = true
      return later(child, () => fitness)
    },
  }
}
