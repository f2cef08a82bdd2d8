// The search that suits every genome: islands that breed on the workers, and exchange their champions.
import type {Placement} from '../../core/fleet.ts'
import {Course, type CourseState} from './course.ts'
import {genesOf} from './genome.ts'
import {type Breeding, type EvolveShared, evolvePass, type Setup} from './kernel.ts'
import {fitnessOfKey, keyOfMerit, shortestF32, signOf, UNREACHABLE_KEY} from './ranking.ts'
import type {History, Search, SearchPlan, Standing} from './search.ts'
import type {Problem, Stopping} from './settings.ts'

class IslandSearch implements Search {
  private readonly setup: Setup
  private readonly placement: Placement
  private readonly course: Course
  private isPlaced = false

  constructor(setup: Setup, placement: Placement, saved?: CourseState) {
    this.setup = setup
    this.placement = placement
    this.course = new Course(setup, saved)
  }

  standing(): Standing {
    const {next, lastGain, bestKey, state} = this.course
    return {
      next,
      lastGain,
      bestFitness: next > 0 ? shortestF32(fitnessOfKey(bestKey, this.setup.direction)) : undefined,
      hasReachedGoal: bestKey >= this.setup.stopKey,
      hasConverged: false,
      evaluationCount: state.evaluationCount,
      invalidCount: state.invalidCount,
    }
  }

  advance(end: number): Promise<void> {
    const from = this.course.next
    const {migrationInterval, islands} = this.setup
    const migration = islands > 1 ? (Math.floor(from / migrationInterval) + 1) * migrationInterval : Infinity
    return this.pass({from, to: Math.min(end, migration)})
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
    const {direction} = this.setup
    const {bestKeys, meanMerits} = this.course.state
    return {
      best: bestKeys.map((key) => shortestF32(fitnessOfKey(key, direction))),
      mean: meanMerits.map((merit) => shortestF32(Math.fround(merit * signOf(direction)) + 0)),
    }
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
  const {genome, direction, objective} = problem
  const {stopFitness} = stopping
  const stopKey = stopFitness === undefined ? UNREACHABLE_KEY : keyOfMerit(signOf(direction) * stopFitness)
  return {
    unitCount: breeding.islands,
    operationCount: operationCount(problem, breeding, stopping),
    open: (placement, saved, machineCount) =>
      new IslandSearch(
        {...breeding, genome, direction, objective, stopKey, machineCount},
        placement,
        saved as CourseState | undefined,
      ),
  }
}
