// Turns a user's options and a problem's defaults into the settings of a run.
import {refuseFlag} from '../../core/errors.ts'
import type {Run} from '../../core/run.ts'
import {countOf} from '../../core/terminal-text.ts'
import type {Genome} from './genome.ts'
import type {Breeding} from './kernel.ts'
import type {Objective} from './objective.ts'
import {fittingCrossovers, fittingMutations, movesGenes, SELECTIONS} from './operators.ts'
import type {Direction} from './ranking.ts'

export interface Stopping {
  /** Generations to breed after the random one. */
  generations?: number
  stopFitness?: number
  /** Generations in a row that bring no better individual. */
  stall?: number
  timeLimitMs?: number
}

export interface Tuning extends Partial<Omit<Breeding, 'crossover'>>, Stopping {
  crossover?: Breeding['crossover'] | 'eax'
}

/** With the defaults filled in. */
export interface Settings extends Omit<Breeding, 'selection' | 'crossover' | 'mutation'>, Stopping {
  selection: Breeding['selection'] | 'diversity'
  crossover: Breeding['crossover'] | 'eax'
  mutation: Breeding['mutation'] | 'none'
}

export interface Problem {
  genome: Genome
  direction: Direction
  objective: Objective
  defaults: Tuning
  /** Set where f32 could merge scores that differ. The objective then scores the fitness times 10 to this power. */
  exactDecimals?: number
  /** A rough count of the steps that scoring one individual takes. Infinite where the CPU cannot stand in for a device. */
  operationCount: number
  /** Where the run is known to end long before its limits. */
  expectedGenerationCount?: number
}

const DEFAULT_ISLANDS = 16

type Range = [least: number, most: number, isWhole?: 'whole']

const RANGES = {
  seed: [0, Number.MAX_SAFE_INTEGER, 'whole'],
  population: [2, Number.MAX_SAFE_INTEGER, 'whole'],
  islands: [1, 65_535, 'whole'],
  elite: [0, Number.MAX_SAFE_INTEGER, 'whole'],
  tournamentSize: [1, 64, 'whole'],
  truncationShare: [0.01, 1],
  crossoverRate: [0, 1],
  mutationRate: [0, 1],
  mutationScale: [0, 1],
  migrationInterval: [1, Number.MAX_SAFE_INTEGER, 'whole'],
  generations: [0, 2 ** 31 - 2, 'whole'],
  stall: [1, Number.MAX_SAFE_INTEGER, 'whole'],
  stopFitness: [-3.4e38, 3.4e38],
  timeLimitMs: [0, Infinity],
} satisfies Partial<Record<keyof Tuning, Range>>

export const TUNING_NAMES = [...Object.keys(RANGES), 'selection', 'crossover', 'mutation'] as (keyof Tuning)[]

export const flagOf = (name: string): string =>
  `--${name.replace(/Ms$/, '').replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`

const definedIn = (tuning: Tuning): Tuning =>
  Object.fromEntries(TUNING_NAMES.flatMap((name) => (tuning[name] === undefined ? [] : [[name, tuning[name]]])))

export function checkRanges(tuning: Tuning): void {
  for (const [name, [least, most, isWhole]] of Object.entries<Range>(RANGES)) {
    const value = tuning[name as keyof typeof RANGES]
    if (value === undefined) continue
    if (typeof value === 'number' && value >= least && value <= most && (!isWhole || Number.isInteger(value))) continue
    const bounds =
      most < Number.MAX_SAFE_INTEGER || most === 3.4e38 ? `from ${least} to ${most}` : `of at least ${least}`
    refuseFlag(`${flagOf(name)} cannot be ${value}.`, `Give a ${isWhole ? 'whole ' : ''}number ${bounds}.`)
  }
}

function chooseOperator<Name extends string>(
  flag: string,
  wanted: string | undefined,
  fitting: readonly Name[],
  genome: Genome,
): Name {
  const chosen = wanted === undefined ? fitting[0] : fitting.find((name) => name === wanted)
  if (chosen) return chosen
  const kind = genome.type === 'permutation' ? 'a permutation' : `this genome of ${genome.type}`
  return refuseFlag(`${flag} ${wanted} does not fit ${kind}.`, `These do: ${fitting.join(', ')}.`)
}

/** A setting of an operator that is not in use would silently do nothing. */
function warnOfIdleOptions(options: Tuning, {selection, mutation}: Breeding, run: Run): void {
  const needs = [
    ['tournamentSize', '--selection tournament', selection === 'tournament'],
    ['truncationShare', '--selection truncation', selection === 'truncation'],
    ['mutationScale', '--mutation gaussian', mutation === 'gaussian'],
  ] as const
  for (const [name, operator, isInUse] of needs) {
    if (options[name] !== undefined && !isInUse)
      run.warn('idle-flag', `${flagOf(name)} has no effect without ${operator}.`)
  }
}

export function chooseIslands({islands, elite = 1}: Tuning, population: number, run: Run): number {
  const most = Math.floor(population / Math.max(2, elite + 1))
  const count = islands ?? Math.max(1, Math.min(DEFAULT_ISLANDS, Math.floor(population / 2)))
  if (count > most) {
    refuseFlag(
      `A population of ${population} on ${countOf(count, 'island')} leaves no room for children beside an elite of ${elite} on each.`,
      `Give --population ${count * Math.max(2, elite + 1)} or more, fewer --islands, or a smaller --elite.`,
    )
  }
  if (islands === undefined && count < DEFAULT_ISLANDS) {
    run.note('fewer-islands', `A population of ${population} fills only ${countOf(count, 'island')}.`)
  }
  return count
}

/** The defaults look at the problem alone, never at the machine, so that a command means the same on any fleet. */
export function resolveSettings(problem: Problem, options: Tuning, run: Run): {breeding: Breeding; stopping: Stopping} {
  const {genome} = problem
  const own = definedIn(options)
  const defaults = definedIn(problem.defaults)
  // A default rate belongs to the default mutation, and a limit from the user replaces the problem's.
  if (own.mutation && own.mutation !== (defaults.mutation ?? fittingMutations(genome)[0])) delete defaults.mutationRate
  const hasLimit = ({generations, stall, timeLimitMs}: Tuning): boolean =>
    (generations ?? stall ?? timeLimitMs) !== undefined
  const tuning = {...defaults, ...own}
  checkRanges(tuning)
  const limits = [own, defaults].find(hasLimit) ?? {stall: 100 + genome.length}

  const islandSize = Math.min(1024, Math.max(256, 4 * genome.length))
  const population = tuning.population ?? DEFAULT_ISLANDS * islandSize
  const mutation = chooseOperator('--mutation', tuning.mutation, fittingMutations(genome), genome)
  const crossover = chooseOperator('--crossover', tuning.crossover, fittingCrossovers(genome), genome)
  const breeding: Breeding = {
    seed: tuning.seed ?? 0,
    population,
    islands: chooseIslands(tuning, population, run),
    selection: chooseOperator('--selection', tuning.selection, SELECTIONS, genome),
    // Blending spreads a population out faster than tournaments of 2 draw it in.
    tournamentSize: tuning.tournamentSize ?? (crossover === 'blend' ? 4 : 2),
    truncationShare: tuning.truncationShare ?? 0.25,
    elite: tuning.elite ?? 1,
    crossover,
    crossoverRate: tuning.crossoverRate ?? 0.9,
    mutation,
    mutationRate: tuning.mutationRate ?? (movesGenes(mutation) ? 0.3 : 0.5 / genome.length),
    mutationScale: tuning.mutationScale ?? 0.1,
    migrationInterval: tuning.migrationInterval ?? 20,
  }
  warnOfIdleOptions(own, breeding, run)
  const {generations, stall, timeLimitMs} = limits
  return {breeding, stopping: {generations, stall, timeLimitMs, stopFitness: tuning.stopFitness}}
}
