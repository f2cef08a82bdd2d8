import type {StepReport} from './steps.ts'

export interface Notice {
  code: string
  message: string
}

export interface Progress {
  /** What is going on: deploying, reading, seeding, iterating and so on. */
  stage: string
  done: number
  /** Absent where the end is not known. */
  total?: number
  /** What `done` counts: bytes, rows, hosts, iterations. */
  unit: string
  detail?: string
}

export interface RunOptions {
  signal?: AbortSignal
  onProgress?: (progress: Progress) => void
  /** Something that may make the answer other than the user wants. Also listed in the report. */
  onWarning?: (warning: Notice) => void
  /** A choice that was made for the user, such as a skipped column. */
  onNote?: (note: Notice) => void
}

/** What one job has to say while it runs, and how long its stages take. It prints nothing. */
export class Run {
  readonly warnings: Notice[] = []
  readonly notes: Notice[] = []
  readonly steps: StepReport[] = []
  /** False once a step has run that may give other bytes the next time. */
  isReproducible = true
  readonly signal: AbortSignal
  private readonly options: RunOptions
  private readonly startedMs = performance.now()
  private readonly stageMs: Record<string, number> = {}

  constructor(options: RunOptions = {}) {
    this.options = options
    this.signal = options.signal ?? new AbortController().signal
  }

  warn(code: string, message: string): void {
    if (addOnce(this.warnings, {code, message})) this.options.onWarning?.({code, message})
  }

  note(code: string, message: string): void {
    if (addOnce(this.notes, {code, message})) this.options.onNote?.({code, message})
  }

  progress(progress: Progress): void {
    this.options.onProgress?.(progress)
  }

  /** Adds the time that `work` takes to the report's `timings.<name>Ms`. */
  async stage<Result>(name: string, work: () => Promise<Result>): Promise<Result> {
    this.signal.throwIfAborted()
    const startedMs = performance.now()
    try {
      return await work()
    } finally {
      this.stageMs[`${name}Ms`] = (this.stageMs[`${name}Ms`] ?? 0) + performance.now() - startedMs
    }
  }

  timings(): Record<string, number> {
    const all = {...this.stageMs, totalMs: performance.now() - this.startedMs}
    return Object.fromEntries(Object.entries(all).map(([name, ms]) => [name, Math.round(ms * 1000) / 1000]))
  }
}

// A table can be read twice in one job, and should not be remarked on twice.
function addOnce(notices: Notice[], notice: Notice): boolean {
  if (notices.some(({message}) => message === notice.message)) return false
  notices.push(notice)
  return true
}
