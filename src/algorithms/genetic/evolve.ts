// The combiner's loop: asks the fleet for generations until a rule stops the run.
import type {Placement} from '../../core/fleet.ts'
import type {Run} from '../../core/run.ts'
import {abbreviated} from '../../core/terminal-text.ts'
import type {Checkpoint} from '../../output/checkpoint.ts'
import {Course, type CourseState} from './course.ts'
import {type EvolveShared, evolvePass, LONGEST_PASS, type Setup} from './kernel.ts'
import {fitnessOfKey, shortestF32} from './ranking.ts'
import type {Stopping} from './settings.ts'

export type StopReason = 'stop-fitness' | 'generations' | 'stall' | 'time-limit' | 'interrupted'

/** A pass aims at this length: short enough for the bar and Ctrl-C, long enough to hide a round trip. */
const PASS_MS = 200

export class Evolution {
  readonly course: Course
  private readonly setup: Setup
  private readonly stopping: Stopping
  private readonly placement: Placement
  private readonly checkpoint: Checkpoint<CourseState>
  private readonly run: Run
  private readonly startedMs = performance.now()
  private readonly resumedEvaluationCount: number
  private isPlaced = false
  private passLength = 1

  constructor(setup: Setup, stopping: Stopping, placement: Placement, checkpoint: Checkpoint<CourseState>, run: Run) {
    this.setup = setup
    this.stopping = stopping
    this.placement = placement
    this.checkpoint = checkpoint
    this.run = run
    this.course = new Course(setup, checkpoint.resumed)
    this.resumedEvaluationCount = this.course.state.evaluationCount
  }

  /** An interrupt is a reason to stop like the others, once there is an individual to show. */
  async runToEnd(): Promise<StopReason> {
    try {
      for (;;) {
        const reason = this.stopReason()
        if (reason) return reason
        await this.advance()
      }
    } catch (error) {
      if (this.run.signal.aborted && error === this.run.signal.reason && this.course.next > 0) return 'interrupted'
      throw error
    }
  }

  /** Fetches the islands as they are now, and saves them. */
  async save(): Promise<void> {
    const {next} = this.course
    await this.pass({from: next, to: next, wantsSnapshots: true})
    await this.checkpoint.save(this.course.state)
  }

  private get remainingMs(): number {
    return (this.stopping.timeLimitMs ?? Infinity) - (performance.now() - this.startedMs)
  }

  private stopReason(): StopReason | undefined {
    const {next, bestKey, lastGain} = this.course
    const {generations = Infinity, stall = Infinity} = this.stopping
    if (next === 0) return undefined
    if (bestKey >= this.setup.stopKey) return 'stop-fitness'
    if (next > generations) return 'generations'
    if (next > lastGain + stall) return 'stall'
    return this.isPlaced && this.remainingMs <= 0 ? 'time-limit' : undefined
  }

  /** A pass ends wherever a migration or a stop could fall, so its length, which follows the clock, changes no result. */
  private passEnd(): number {
    const {next, lastGain} = this.course
    const {generations = Infinity, stall = Infinity} = this.stopping
    const {migrationInterval, islands} = this.setup
    const migration = islands > 1 ? (Math.floor(next / migrationInterval) + 1) * migrationInterval : Infinity
    return Math.min(next + this.passLength, migration, generations + 1, lastGain + stall + 1)
  }

  private async advance(): Promise<void> {
    const [from, to] = [this.course.next, this.passEnd()]
    const startedMs = performance.now()
    await this.pass({from, to})
    const generationMs = (performance.now() - startedMs) / (to - from)
    const affordable = Math.floor(Math.min(PASS_MS, this.remainingMs) / generationMs)
    this.passLength = Math.max(1, Math.min(LONGEST_PASS, 4 * this.passLength, affordable))
    this.showProgress()
    if (this.checkpoint.isDue && !this.stopReason()) await this.save()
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

  private showProgress(): void {
    const {next, bestKey, state} = this.course
    const rate = (1000 * (state.evaluationCount - this.resumedEvaluationCount)) / (performance.now() - this.startedMs)
    this.run.progress({
      stage: 'evolving',
      done: next - 1,
      total: this.stopping.generations,
      unit: 'generations',
      detail: `best ${shortestF32(fitnessOfKey(bestKey, this.setup.direction))}  ${abbreviated(rate)} evaluations/s`,
    })
  }
}
