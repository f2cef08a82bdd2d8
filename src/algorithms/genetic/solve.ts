// What every genetic job does between reading its problem and returning its result.
import {UserError} from '../../core/errors.ts'
import type {Extent, Fleet, Placement} from '../../core/fleet.ts'
import {type JobOptions, type JobReport, jobReport} from '../../core/job.ts'
import type {Run} from '../../core/run.ts'
import {countOf} from '../../core/terminal-text.ts'
import type {CheckpointOptions} from '../../output/checkpoint.ts'
import {chooseSearch, type Resumable} from './choose-search.ts'
import {evolve, type StopReason} from './evolve.ts'
import type {Direction} from './ranking.ts'
import type {History, SearchPlan, Standing} from './search.ts'
import type {Settings, Tuning} from './settings.ts'

export interface GeneticOptions<Result = GeneticResult<unknown>> extends JobOptions, CheckpointOptions, Tuning {
  /** Awaited before the checkpoint is removed: the place to store a result that took long to get. */
  onResult?: (result: Result) => void | Promise<void>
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
  settings: Settings
  history: History
}

export interface Task<Answer> extends Resumable {
  /** The file that the problem's rows came from. */
  input?: {path: string; rows: number; droppedCount?: number}
  /** Set where the CPU must score on the thread that calls the kernels: for closures, and for scores that are awaited. */
  needsCallingThread?: boolean
  /** The best individual in the user's terms. */
  answer(genes: number[], fitness: number): Answer
}

function extentOf({input}: Task<unknown>): Extent | undefined {
  if (!input) return undefined
  const {path, rows, droppedCount = 0} = input
  return {rowCount: rows, droppedCount, inputs: [{host: 'local', path, firstRow: 0, rows}]}
}

function validFitness({bestFitness = Number.NaN, invalidCount}: Standing, run: Run): number {
  const count = countOf(invalidCount, 'individual')
  if (Number.isNaN(bestFitness)) {
    throw new UserError(`The fitness was NaN or infinite for all ${count}.`, {
      code: 'no-valid-fitness',
      cure: 'Give an unwanted individual a poor but finite fitness, so that the search has a slope to follow.',
    })
  }
  if (invalidCount > 0) run.note('invalid-fitness', `${count} had a NaN or infinite fitness, and ranked last.`)
  return bestFitness
}

async function place(task: Task<unknown>, plan: SearchPlan, fleet: Fleet, run: Run): Promise<Placement> {
  const placement = await fleet.place(plan.unitCount, plan.operationCount, run, plan.only)
  if (!task.needsCallingThread || fleet.report().workers.some(({backend}) => backend !== 'cpu')) return placement
  // With no work declared, no thread is started.
  await placement.release()
  return fleet.place(plan.unitCount, 0, run, 'cpu')
}

export async function solve<Answer extends {best: unknown; fitness: number}>(
  task: Task<Answer>,
  options: GeneticOptions<GeneticResult<Answer['best']> & Answer>,
  fleet: Fleet,
  run: Run,
): Promise<GeneticResult<Answer['best']> & Answer> {
  const {settings, plan, checkpoint} = await chooseSearch(task, options, run)
  const placement = await run.stage('start', () => place(task, plan, fleet, run))
  const {workers} = fleet.report()
  if (plan.only && (options.backend === 'webgpu' || options.backend === 'gpujs')) {
    run.note(
      'cpu-is-faster',
      'Edge assembly runs on the CPU. --crossover order breeds on a GPU, and finds longer tours.',
    )
  }
  if (task.objective.kind === 'user' && workers.some(({backend}) => backend === 'gpujs')) {
    run.note('plain-fitness', "On the gpujs backend, a problem file's fitness runs as plain JavaScript, on one thread.")
  }
  const machineCount = options.workers === undefined ? workers.length : 1
  const search = await run.stage('start', async () => plan.open(placement, checkpoint.resumed, machineCount))

  const save = async (): Promise<void> => checkpoint.save(await search.snapshot())
  const saveIfDue = async (): Promise<void> => (checkpoint.isDue ? save() : undefined)
  const stopReason = await run.stage('evolve', () => evolve(search, settings, saveIfDue, run))
  const isUnfinished = stopReason === 'time-limit' || stopReason === 'interrupted'
  if (stopReason === 'time-limit' && options.checkpoint !== undefined) {
    await save()
    run.note('checkpoint-kept', `The time is up. The same command goes on from ${options.checkpoint}.`)
  }
  // Only a search that keeps its individuals here can still save them.
  if (stopReason === 'interrupted' && options.checkpoint !== undefined) {
    await save().catch((error: unknown) => {
      if (error !== run.signal.reason) throw error
    })
  }
  await placement.release()

  const standing = search.standing()
  const result = {
    ...task.answer(search.bestGenes(), validFitness(standing, run)),
    direction: task.direction,
    generations: Math.max(0, standing.next - 1),
    evaluations: standing.evaluationCount,
    stopReason,
    seed: settings.seed,
    settings,
    ...jobReport(fleet, run, extentOf(task)),
    history: search.history(),
  }
  await options.onResult?.(result)
  if (!isUnfinished) await checkpoint.finish()
  return result
}
