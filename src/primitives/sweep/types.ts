// What the author of a job writes and sees. docs/jobs.md explains it.

export type Settings = Record<string, number | string | boolean>

/** The default export of a job file. */
export interface Job<OwnSettings extends Settings = Settings> {
  /** Whether the job reads each row's class, from the column that `--label` names. */
  label?: boolean
  /** What a missing cell does: fail (the default), drop its row, or stay for the kernels to test. */
  missing?: 'error' | 'drop' | 'keep'
  /** Defaults, which `--set NAME=VALUE` replaces. */
  settings?: OwnSettings
  kernels: Record<string, JobKernel>
  /** Runs on the combiner: asks for passes, updates its model until it is done, and returns the result. */
  run(table: JobTable<OwnSettings>): unknown
}

/** What to do with one row, in either language or both. */
export interface JobKernel {
  /** Declares `fn row(part: u32)`. A job with a kernel that lacks it runs on the CPU. */
  wgsl?: string
  /** The same for workers without WebGPU. */
  row?(row: JobRow): void
}

/** A row as a JavaScript kernel sees it. WGSL has the same under the names in brackets. */
export interface JobRow {
  /** (`COLUMNS`) */
  readonly columnCount: number
  /** (`CLASSES`) */
  readonly classCount: number
  readonly part: number
  /** (value − origin) / unit, or 0 for a missing cell. */
  readonly cell: (column: number) => number
  /** (`is_missing`) */
  readonly isMissing: (column: number) => boolean
  /** The position of the row's class in `table.classes`. */
  readonly label: () => number
  /** The pass's model, rounded to f32. */
  readonly model: Record<string, readonly number[]>
  /** (`add_NAME`) Takes the value, or for a sum with a length, the index and the value. */
  readonly add: Record<string, (indexOrValue: number, value?: number) => void>
  /** (`count_NAME`) Takes nothing, or for a count with a length, the index. */
  readonly count: Record<string, (index?: number) => void>
  /** (`set_NAME`) For output by row. Takes the value, or for a column with a length, the index and the value. */
  readonly set: Record<string, (indexOrValue: number, value?: number) => void>
}

export interface JobColumn {
  name: string
  /** NaN where every cell is missing. */
  min: number
  max: number
  missingCount: number
}

/** How a kernel sees the cells, and what it may read besides. */
export interface KernelInputs {
  /** By column, subtracted from each cell before it is rounded to f32. 0 by default. */
  origin?: readonly number[]
  /** By column, what each cell is then divided by. 1 by default, and in place of 0. */
  unit?: readonly number[]
  model?: Record<string, ArrayLike<number>>
}

/** The shape of a pass's partial. */
export interface JobPass<Sum extends string = string, Count extends string = string> extends KernelInputs {
  /** Exact sums. No value that is added may be larger in size than `bound`; each keeps 47 bits below it. */
  sums?: Record<Sum, {bound: number; length?: number}>
  counts?: Record<Count, {length?: number}>
  /** The kernel runs this many times a row, and each part has its own sums and counts. 1 by default. */
  parts?: number
}

/** The shape of output by row. */
export interface JobOutput extends KernelInputs {
  /** Each is a number, or `length` of them, or the position of one of `texts`. */
  columns: Record<string, {length?: number; texts?: readonly string[]}>
}

/** The rows, wherever they lie. */
export interface JobTable<OwnSettings extends Settings = Settings> {
  readonly rowCount: number
  readonly columns: readonly JobColumn[]
  /** Sorted as text. Empty for a job without a label. */
  readonly classes: readonly string[]
  readonly settings: OwnSettings
  /** `--seed`, for a job that draws at random. */
  readonly seed: number
  /** Runs a kernel on every row. Each sum and count comes back as a flat array: [part][index]. */
  pass<Sum extends string = never, Count extends string = never>(
    kernel: string,
    pass: JobPass<Sum, Count>,
  ): Promise<Record<Sum | Count, number[]>>
  /** Has a kernel give columns for every row, once `run` has returned. */
  output(kernel: string, output: JobOutput): void
  /** Tells the user of something that makes the result doubtful. */
  warn(message: string): void
}
