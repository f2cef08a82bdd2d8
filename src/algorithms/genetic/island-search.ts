// The search that suits every genome: islands that breed on the workers, and exchange their champions.
import type {Placement} from '../../core/fleet.ts'
import {Course, type CourseState} from './course.ts'
import {genesOf} from './genome.ts'
import {type Breeding, type EvolveShared, evolvePass, type Setup} from './kernel.ts'
import {INVALID_MERIT, roundMerit, shortestF32, signOf} from './ranking.ts'
import {type ReleasedCourse, upgradeCourse} from './released-course.ts'
import type {History, Search, SearchPlan, Standing} from './search.ts'
import type {Problem, Stopping} from './settings.ts'

/** Times a power of ten, without a rounding of its own. */
function shifted(value: number, places: number): number {
  const [digits, power] = value.toExponential().split('e')
  return Number(`${digits}e${Number(power) + places}`)
}

class IslandSearch implements Search {
  private readonly setup: Setup
  private readonly placement: Placement
  private readonly course: Course
  private readonly decimals: number
  private isPlaced = false

  constructor(setup: Setup, decimals: number, placement: Placement, saved?: CourseState | ReleasedCourse) {
    this.decimals = decimals
    this.setup = setup
    this.placement = placement
    this.course = new Course(setup, saved && 'bestKeys' in saved ? upgradeCourse(saved, setup, decimals) : saved)
  }

  standing(): Standing {
    const {next, lastGain, bestMerit, state} = this.course
    return {
      next,
      lastGain,
      bestFitness: next > 0 ? this.fitnessOf(bestMerit) : undefined,
      hasReachedGoal: bestMerit >= this.setup.stopMerit,
      hasConverged: false,
      evaluationCount: state.evaluationCount,
      invalidCount: state.invalidCount,
    }
  }

  advance(end: number): Promise<void> {
    const from = this.course.next
    const {migrationInterval, islands, machineCount} = this.setup
    const migration = islands > 1 ? (Math.floor(from / migrationInterval) + 1) * migrationInterval : Infinity
    const ring = end > migration && machineCount === 1 && {end, sentMerits: this.course.state.sentMerits}
    return this.pass({from, to: Math.min(end, migration), ...(ring && {ring})})
  }

  async snapshot(): Promise<CourseState> {
    const {next} = this.course
    await this.pass({from: next, to: next, wantsSnapshots: true})
    return this.course.state
  }

  bestGenes(): number[] {
    return genesOf(this.setup.genome, this.course.best)
  }

  history(): History {
    const {bestMerits, meanMerits} = this.course.state
    return {
      best: bestMerits.map((merit) => this.fitnessOf(merit)),
      mean: meanMerits.map((merit) => this.fitnessOf(roundMerit(merit, false))),
    }
  }

  private fitnessOf(merit: number): number {
    if (merit === INVALID_MERIT) return Number.NaN
    const fitness = shortestF32(merit * signOf(this.setup.direction) + 0)
    return this.decimals === 0 ? fitness : shifted(fitness, -this.decimals)
  }

  private async pass(shared: EvolveShared): Promise<void> {
    const {course, isPlaced} = this
    const reports = await this.placement.pass(
      evolvePass,
      isPlaced ? shared : {...shared, setup: this.setup},
      (island, isArriving) => course.ownParameters(island, isArriving, isPlaced),
    )
    this.isPlaced = true
    course.record(reports)
  }
}

/** The fleet's steps are those of WebAssembly SIMD. One of plain JavaScript costs about this many. */
const STEP_COST = 8
const BREEDING_STEPS = 60
const BREEDING_STEPS_PER_GENE = 6
const STEPS_PER_MS = 1e6

function operationCount(problem: Problem, {population}: Breeding, stopping: Stopping): number {
  if (problem.operationCount === Infinity) return Infinity
  const {generations = Infinity, stall = Infinity, timeLimitMs = Infinity} = stopping
  const steps = BREEDING_STEPS + BREEDING_STEPS_PER_GENE * problem.genome.length + problem.operationCount
  const generationCount = 1 + Math.min(generations, 2 * stall, problem.expectedGenerationCount ?? Infinity)
  return (
    STEP_COST * Math.min(population * generationCount * steps, Math.max(population * steps, timeLimitMs * STEPS_PER_MS))
  )
}

export function planIslands(problem: Problem, breeding: Breeding, stopping: Stopping): SearchPlan {
  const {genome, direction, objective, exactDecimals} = problem
  const {stopFitness} = stopping
  const isWide = exactDecimals !== undefined
  const goal = stopFitness === undefined ? Infinity : signOf(direction) * shifted(stopFitness, exactDecimals ?? 0)
  // Past 2^24, the merits of a wide key are whole.
  const stopMerit =
    goal === Infinity ? goal : roundMerit(isWide && Math.abs(goal) > 2 ** 24 ? Math.ceil(goal) : goal, isWide)
  return {
    unitCount: breeding.islands,
    operationCount: operationCount(problem, breeding, stopping),
    open: (placement, saved, machineCount) =>
      new IslandSearch(
        {...breeding, genome, direction, objective, isWide, stopMerit, machineCount},
        exactDecimals ?? 0,
        placement,
        saved as CourseState | ReleasedCourse | undefined,
      ),
  }
}
