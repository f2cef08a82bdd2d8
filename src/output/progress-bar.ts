import {SingleBar} from 'cli-progress'
import type {Progress} from '../core/run.ts'
import {abbreviated, printable} from '../core/terminal-text.ts'

const BAR_WIDTH = 20

function duration(seconds: number): string {
  if (seconds < 90) return `${Math.ceil(seconds)}s`
  return seconds < 5400 ? `${Math.round(seconds / 60)}m` : `${(seconds / 3600).toFixed(1)}h`
}

function progressLine({stage, done, total, unit, detail}: Progress, rate: number): string {
  const amount = (value: number): string => abbreviated(value) + (unit === 'bytes' ? 'B' : '')
  const parts = [stage.padEnd(9)]
  if (total) parts.push('█'.repeat(Math.round(Math.min(1, done / total) * BAR_WIDTH)).padEnd(BAR_WIDTH, '░'))
  parts.push(`${amount(done)}${total ? `/${amount(total)}` : ''}${unit === 'bytes' ? '' : ` ${unit}`}`)
  if (rate > 0) parts.push(`${amount(rate)}/s`)
  if (rate > 0 && total && total > done) parts.push(`${duration((total - done) / rate)} left`)
  if (detail) parts.push(printable(detail))
  return parts.join('  ')
}

/** One line on the terminal that follows the current stage, and is gone when the job is done. */
export class ProgressBar {
  private bar?: SingleBar
  private latest?: Progress
  private stageStart = {ms: 0, done: 0}

  update(progress: Progress): void {
    if (progress.stage !== this.latest?.stage || progress.done < this.latest.done) {
      this.stageStart = {ms: performance.now(), done: progress.done}
    }
    const isNewStage = progress.stage !== this.latest?.stage
    this.latest = progress
    if (!this.bar) {
      const format = (): string => this.line()
      // With `linewrap`, long lines are cut. Without it the terminal's wrapping is switched off, and a crash leaves it so.
      this.bar = new SingleBar({stream: process.stderr, clearOnComplete: true, linewrap: true, format})
      this.bar.start(Number.MAX_SAFE_INTEGER, 0)
    }
    // Passes in this process resolve without a turn of the event loop, so the bar's own timer is not enough.
    this.bar.update(progress.done)
    if (isNewStage) this.bar.render()
  }

  /** Makes room for other output. The next update draws the bar again. */
  clear(): void {
    this.bar?.stop()
    this.bar = undefined
  }

  private line(): string {
    if (!this.latest) return ''
    const seconds = (performance.now() - this.stageStart.ms) / 1000
    return progressLine(this.latest, (this.latest.done - this.stageStart.done) / seconds)
  }
}
