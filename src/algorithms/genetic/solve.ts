// What every genetic job does between reading its problem and returning its result.
import {UserError} from '../../core/errors.ts'
import type {Extent, Fleet} from '../../core/fleet.ts'
import {type JobOptions, type JobReport, jobReport} from '../../core/job.ts'
import type {Run} from '../../core/run.ts'
import {countOf} from '../../core/terminal-text.ts'
import {type CheckpointIdentity, type CheckpointOptions, openCheckpoint} from '../../output/checkpoint.ts'
import type {Course, CourseState} from './course.ts'
import {Evolution, type StopReason} from './evolve.ts'
import {genesOf} from './genome.ts'
import type {Breeding, Setup} from './kernel.ts'
import {type Direction, fitnessOfKey, INVALID_KEY, keyOfMerit, shortestF32, signOf, UNREACHABLE_KEY} from './ranking.ts'
import {flagOf, type Problem, resolveSettings, type Stopping, type Tuning} from './settings.ts'

export interface GeneticOptions<Result = GeneticResult<unknown>> extends JobOptions, CheckpointOptions, Tuning {
  /** Awaited before the checkpoint is removed: the place to store a result that took long to get. */
  onResult?: (result: Result) => void | Promise<void>
}

/** Fitness by generation, from the random generation 0. NaN where no individual had a valid one. */
export interface History {
  best: number[]
  mean: number[]
}

export interface GeneticResult<Best> extends JobReport {
  /** The best individual ever seen. */
  best: Best
  fitness: number
  direction: Direction
  /** Those bred after the random one. */
  generations: number
  evaluations: number
  stopReason: StopReason
  seed: number
  /** With the defaults filled in. */
  settings: Breeding & Stopping
  history: History
}

export interface Task<Answer> extends Problem {
  /** The command that a checkpoint belongs to. */
  job: string
  /** What a checkpoint must agree on besides the settings, by the name that the user knows. */
  identity: Record<string, unknown>
  /** The file that the problem's rows came from. */
  input?: {path: string; rows: number; droppedCount?: number}
  /** Set where the CPU cannot stand in for a device, however small the job. */
  needsDevice?: boolean
  /** The best individual in the user's terms. */
  answer(genes: number[], fitness: number): Answer
}

/** The fleet's steps are those of WebAssembly SIMD. One of plain JavaScript costs about this many. */
const STEP_COST = 8
const BREEDING_STEPS = 60
const BREEDING_STEPS_PER_GENE = 6
const STEPS_PER_MS = 1e6

/** A guess at the whole run's work. */
function operationCount(task: Task<unknown>, {population}: Breeding, stopping: Stopping): number {
  if (task.needsDevice) return Infinity
  const {generations = Infinity, stall = Infinity, timeLimitMs = Infinity} = stopping
  const steps = BREEDING_STEPS + BREEDING_STEPS_PER_GENE * task.genome.length + task.operationCount
  const generationCount = 1 + Math.min(generations, 2 * stall, task.expectedGenerationCount ?? Infinity)
  return (
    STEP_COST * Math.min(population * generationCount * steps, Math.max(population * steps, timeLimitMs * STEPS_PER_MS))
  )
}

/** The time limit is left out: it counts for one sitting, and decides nothing about the course. */
function identityOf(task: Task<unknown>, settings: Breeding & Stopping): CheckpointIdentity {
  const flags = Object.entries(settings).flatMap(([name, value]) =>
    name === 'timeLimitMs' ? [] : [[flagOf(name), value]],
  )
  return {job: task.job, flags: {...task.identity, ...Object.fromEntries(flags)}}
}

function historyOf({bestKeys, meanMerits}: CourseState, direction: Direction): History {
  return {
    best: bestKeys.map((key) => shortestF32(fitnessOfKey(key, direction))),
    mean: meanMerits.map((merit) => shortestF32(Math.fround(merit * signOf(direction)) + 0)),
  }
}

function extentOf({input}: Task<unknown>): Extent | undefined {
  if (!input) return undefined
  const {path, rows, droppedCount = 0} = input
  return {rowCount: rows, droppedCount, inputs: [{host: 'local', path, firstRow: 0, rows}]}
}

function checkValidity({bestKey, state}: Course, run: Run): void {
  const count = countOf(state.invalidCount, 'individual')
  if (bestKey === INVALID_KEY) {
    throw new UserError(`The fitness was NaN or infinite for all ${count}.`, {
      code: 'no-valid-fitness',
      cure: 'Give an unwanted individual a poor but finite fitness, so that the search has a slope to follow.',
    })
  }
  if (state.invalidCount > 0) run.note('invalid-fitness', `${count} had a NaN or infinite fitness, and ranked last.`)
}

export async function solve<Answer extends {best: unknown; fitness: number}>(
  task: Task<Answer>,
  options: GeneticOptions<GeneticResult<Answer['best']> & Answer>,
  fleet: Fleet,
  run: Run,
): Promise<GeneticResult<Answer['best']> & Answer> {
  const {genome, direction, objective} = task
  const {breeding, stopping} = resolveSettings(task, options, run)
  const settings = {...breeding, ...stopping}
  const checkpoint = await openCheckpoint<CourseState>(options, identityOf(task, settings), run)
  const placement = await run.stage('start', () =>
    fleet.place(breeding.islands, operationCount(task, breeding, stopping), run),
  )
  const {stopFitness} = stopping
  const stopKey = stopFitness === undefined ? UNREACHABLE_KEY : keyOfMerit(signOf(direction) * stopFitness)
  const machineCount = options.workers === undefined ? fleet.report().workers.length : 1
  if (objective.kind === 'user' && fleet.report().workers.some(({backend}) => backend === 'gpujs')) {
    run.note('plain-fitness', "On the gpujs backend, a problem file's fitness runs as plain JavaScript, on one thread.")
  }
  const setup: Setup = {...breeding, genome, direction, objective, stopKey, machineCount}

  const evolution = new Evolution(setup, stopping, placement, checkpoint, run)
  const stopReason = await run.stage('evolve', () => evolution.runToEnd())
  const isUnfinished = stopReason === 'time-limit' || stopReason === 'interrupted'
  if (stopReason === 'time-limit' && options.checkpoint !== undefined) {
    await evolution.save()
    run.note('checkpoint-kept', `The time is up. The same command goes on from ${options.checkpoint}.`)
  }
  await placement.release()

  const {course} = evolution
  checkValidity(course, run)
  const answer = task.answer(genesOf(genome, course.best), shortestF32(fitnessOfKey(course.bestKey, direction)))
  const result = {
    ...answer,
    direction,
    generations: course.next - 1,
    evaluations: course.state.evaluationCount,
    stopReason,
    seed: breeding.seed,
    settings,
    ...jobReport(fleet, run, extentOf(task)),
    history: historyOf(course.state, direction),
  }
  await options.onResult?.(result)
  if (!isUnfinished) await checkpoint.finish()
  return result
}
