// Chooses between the two searches, by the problem, the options and the checkpoint.
import {refuseFlag, UserError} from '../../core/errors.ts'
import type {JobOptions} from '../../core/job.ts'
import type {Run} from '../../core/run.ts'
import {type Checkpoint, type CheckpointOptions, openCheckpoint} from '../../output/checkpoint.ts'
import {eaxSettings, planEax, wantsEax} from './eax/plan.ts'
import {planIslands} from './island-search.ts'
import {isWhole} from './problems/distances.ts'
import {MOST_LISTED_CITIES} from './problems/tour-input.ts'
import type {SearchPlan} from './search.ts'
import {flagOf, type Problem, resolveSettings, type Settings, type Tuning} from './settings.ts'

export interface Resumable extends Problem {
  /** The command that a checkpoint belongs to. */
  job: string
  /** What a checkpoint must agree on besides the settings, by the name that the user knows. */
  identity: Record<string, unknown>
}

interface Choice {
  settings: Settings
  plan: SearchPlan
  checkpoint: Checkpoint<unknown>
}

type Options = JobOptions & CheckpointOptions & Tuning

/** The time limit is left out: it counts for one sitting, and decides nothing about the course. */
function checkpointOf(
  problem: Resumable,
  settings: Settings,
  options: Options,
  run: Run,
): Promise<Checkpoint<unknown>> {
  const flags = Object.entries(settings).flatMap(([name, value]) =>
    name === 'timeLimitMs' ? [] : [[flagOf(name), value]],
  )
  return openCheckpoint(options, {job: problem.job, flags: {...problem.identity, ...Object.fromEntries(flags)}}, run)
}

async function chooseIslands(problem: Resumable, options: Options, run: Run): Promise<Choice> {
  const {
    objective,
    genome: {length},
  } = problem
  if (objective.kind === 'tour' && length > MOST_LISTED_CITIES) {
    refuseFlag(
      `The order crossover takes ${MOST_LISTED_CITIES} cities, and here are ${length}.`,
      'Give --crossover eax, or leave out the flags for selection, crossover and mutation.',
    )
  }
  if (objective.kind === 'tour' && objective.unit > 1 && isWhole(objective.cities)) {
    run.warn(
      'rounded-lengths',
      `The order crossover rounds legs to multiples of ${objective.unit}. --crossover eax does not.`,
    )
  }
  const {breeding, stopping} = resolveSettings(problem, options, run)
  const settings = {...breeding, ...stopping}
  const checkpoint = await checkpointOf(problem, settings, options, run)
  return {settings, checkpoint, plan: planIslands(problem, breeding, stopping)}
}

const isMismatch = (error: unknown): error is UserError =>
  error instanceof UserError && error.code === 'checkpoint-mismatch'

export async function chooseSearch(problem: Resumable, options: Options, run: Run): Promise<Choice> {
  const {objective} = problem
  if (objective.kind !== 'tour') return chooseIslands(problem, options, run)
  if (!wantsEax(objective.cities, options)) {
    if (options.requireGpu && wantsEax(objective.cities, {...options, requireGpu: false})) {
      run.note(
        'cpu-is-faster',
        '--require-gpu takes the order crossover. Without it, edge assembly finds shorter tours sooner.',
      )
    }
    return chooseIslands(problem, options.crossover === 'eax' ? {...options, crossover: 'order'} : options, run)
  }
  if (options.requireGpu)
    refuseFlag('--crossover eax runs on the CPU, so --require-gpu cannot be met.', 'Leave out one of the two.')
  const settings = eaxSettings(objective.cities, options, run)
  try {
    const checkpoint = await checkpointOf(problem, settings, options, run)
    return {settings, checkpoint, plan: planEax(objective.cities, settings)}
  } catch (error) {
    if (!isMismatch(error) || options.crossover !== undefined) throw error
    // A run goes on with the operators that it began with. If neither fits, the nearer one has less to complain of.
    return chooseIslands(problem, options, run).catch((other: unknown) => {
      throw isMismatch(other) && other.message.length < error.message.length ? other : error
    })
  }
}
