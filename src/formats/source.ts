// An opened input, as the fleet sees it. `openSource` and `reopenSource` in open.ts make one.
import {GpumineError} from '../core/errors.ts'
import type {Run} from '../core/run.ts'
import type {StagedPlan} from '../core/stages.ts'
import type {StepCount} from '../core/steps.ts'
import type {Block, FormatOptions, LoadPlan, Schema} from '../core/table.ts'
import type {Packed} from './duckdb/packed.ts'
import type {ColumnHead} from './head.ts'

export interface SourceOptions {
  /** `once` promises a single `read`, so that a pipe need not be spooled. */
  reads: 'once' | 'many'
  /** All cores by default. Small inputs start none. */
  threads?: number
  /** How much input it takes for each thread to be started. */
  bytesPerThread?: number
  /** Steps will run in the threads, so they open DuckDB while those are planned. */
  expectsSteps?: boolean
  /** Another machine's schema (`--data hosts`). These files are matched to its columns, and take its kinds and narrowing. */
  schema?: Schema
}

/** Plain JSON, from which `reopenSource` opens the same files in the same way on another machine. */
export interface SourceDescription {
  /** Absolute paths, with the sizes that they must still have, and the cells of the columns that are `isInPath`. */
  files: {path: string; sizeBytes: number; pathCells?: string[]}[]
  format: FormatOptions
  schema: Schema
}

/** Block ids are the same on every read whose plan has as many fields and whose cut options are equal. */
export interface CutOptions {
  /** Blocks shrink until there are about this many, as far as the rows allow. */
  minBlockCount?: number
  /** Of the input. Blocks otherwise grow with it, to 4 MiB. */
  maxBlockBytes?: number
}

export interface ReadOptions extends CutOptions {
  /** Yields these blocks only, and parses no others where the format allows. See `settleTraces` in traces.ts. */
  wanted?: (id: number) => boolean
  /** With `wanted`: scan the other blocks for quotes too, so that no block's first record is a guess. */
  verifiesCuts?: boolean
  /** How many bytes of cells the threads may hold ready while the caller is busy. */
  readAheadBytes?: number
  /** Fill `SourceBlock.values` in place of `cells`. With `lenient`, a cell that is no number is Infinity, not an error. */
  exact?: 'strict' | 'lenient'
  /** The blocks go to shards on this machine, so plain rows may stay in their file until a chunk takes them. */
  leavesRowsInFile?: boolean
  /** Takes the place of the run that opened the source, for progress, warnings and the signal. */
  run?: Run
}

/** A block's rows on their way to a step that needs them all. */
export interface Spooled {
  rows: Packed
  /** They are parts of groups. */
  isMerged: boolean
}

/** What a reader of some blocks must tell the combiner about each, as plain data. */
export interface BlockTrace {
  id: number
  fileIndex: number
  /** Where the block's first record starts and the next block's does, in the format's own units. */
  start: number
  end: number
  /** Bad records that `onBadRow: 'skip'` passed over, and what was wrong with the first. */
  skippedCount: number
  firstSkipped?: string
  stepCounts?: StepCount[]
  spooled?: Spooled
}

export interface SourceBlock extends Block {
  trace: BlockTrace
  /** With `exact`: f64[rowCount][width], in the file's own units. */
  values?: Float64Array
}

export interface FileFormat {
  format: 'csv' | 'parquet' | 'jsonl' | 'npy' | 'matrix'
  compression?: string
  encoding?: string
  /** A relative of CSV that was read as such. */
  dialect?: 'arff' | 'libsvm'
  delimiter?: string
  quote?: string
  decimal?: string
  header?: boolean
  /** Lines above the table. */
  skip?: number
}

export interface Source {
  /** By column: the first rows of these files. Empty where they have none. */
  heads: ColumnHead[]
  schema: Schema
  /** By `Block.fileIndex`, as the user named them. Stdin is `-`. */
  paths: string[]
  /** By file: what `inspect` shows of its format. */
  formats: FileFormat[]
  /** Absent where no other machine could open the input: a pipe, or rows in memory. */
  description?: SourceDescription
  /**
   * Blocks in the input's order, with ids 0, 1, 2, …; some may have no rows. Threads start parsing at this call, before
   * the first block is asked for, so iterate to the end, leave the loop, or close the source.
   */
  read(plan: StagedPlan, options?: ReadOptions): AsyncIterable<SourceBlock>
  /** Ends the threads and removes the spooled copy of a pipe. Never fails. */
  close(): Promise<void>
}

/** Thrown by `read` when an offset or a scale costs a cell its digits. Read again with `plan`; that may throw again. */
export class NarrowingError extends GpumineError {
  override name = 'NarrowingError'
  readonly plan: LoadPlan

  constructor(plan: LoadPlan) {
    super("A column's first rows are unlike its later ones, so the input must be read again.", {code: 'narrowing'})
    this.plan = plan
  }
}
