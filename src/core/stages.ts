// What steps are compiled to. A stage turns one block's rows into others, and is plain data, so any worker can run it.
import type {RelationalStep} from './steps.ts'
import type {Column, LoadPlan, Schema} from './table.ts'

/** A step whose columns our own code makes, row by row. */
export interface ComputeStep {
  /** Tells the registered computer what to do. */
  compute: string
  /** As reports name it. Empty for one that they leave out. */
  text: string
  /** Its rows, from the columns before it. No field may drop a row. */
  plan: LoadPlan
  parameters: unknown
  adds: {name: string; type: 'FLOAT' | 'DOUBLE' | 'INTEGER' | 'VARCHAR'}[]
  /** The columns before it that go on, in front of `adds`. A vector brings its places. `as` overrules what the first rows say. */
  keeps: {column: number; name: string; as?: Partial<Column>}[]
}

export type TableStep = RelationalStep | ComputeStep

/** A step that a table has been through. */
export interface DoneStep {
  /** `--one-hot` has its columns by name, and their values. */
  step: TableStep
  before: Schema
  /** By column of `before`: its type in SQL. */
  types: string[]
  reads: string[]
  makes: string[]
}

/** A column inside a stage's queries. Its id cannot clash with a name, which DuckDB would take without its case. */
export interface SqlColumn {
  id: string
  /** As DuckDB names it. */
  type: string
}

export interface SqlInput extends SqlColumn {
  /** Its position before the stage. */
  column: number
  /** It reaches DuckDB as a double, and not as text. */
  isNumber: boolean
  /** Its first rows are whole numbers. */
  isWhole?: boolean
  /** This block's queries do without it, and see only nulls. */
  isAbsent?: boolean
  /** A value past 2^53 would be taken for its neighbour. */
  needsEveryDigit: boolean
}

/** One step's query, which is `before`, the query so far, and `after`. */
export interface Layer {
  text: string
  /** A `lookup` makes columns too, and like a join counts the rows that it finds nothing for. */
  does: 'filter' | 'join' | 'lookup' | 'make'
  before: string
  after: string
}

/** An aggregate that gives the same as another with less state, where `condition` holds of all the rows. */
export interface Shortcut {
  condition: string
  slow: string
  fast: string
}

/** Aggregates that merge. */
export interface Groups {
  keys: string[]
  /** Of a part of a group: its keys, and then its totals. */
  columns: SqlColumn[]
  /** Selects those from rows, and from such parts. */
  select: string
  merge: string
  shortcuts: Shortcut[]
}

export interface SpooledColumn extends SqlColumn {
  /** Where it only copies the column of this id. With `addsZero`, −0 becomes 0. */
  copies?: {id: string; addsZero: boolean}
}

/** How a stage's rows leave it for a step that needs all of them. */
export interface Spooling {
  columns: SpooledColumn[]
  /** Keeps the first rows only. */
  tail: string
  groups?: Groups
}

interface StageBase {
  /** The columns before it. */
  columns: Pick<Column, 'name' | 'kind'>[]
  /** By column after it: its position before, or for the i-th that it makes, ~i. */
  origins: number[]
}

export interface SqlStage extends StageBase {
  kind: 'sql'
  inputs: SqlInput[]
  /** Columns of uniform draws, by seed and row number. */
  draws: {id: string; seed: number; round: number}[]
  /** Files in the folder, each of which is also a table of that name. */
  tables: string[]
  layers: Layer[]
  made: SqlColumn[]
  spooling?: Spooling
}

export interface ComputeStage extends StageBase {
  kind: 'compute'
  step: ComputeStep
}

export type Stage = SqlStage | ComputeStage

export interface Staging {
  stages: Stage[]
  /** The columns after the last stage. */
  columns: StageBase['columns']
  /** On the machine that reads: the one folder that its queries may touch. */
  folder: string
  /** The number of the first row, where other hosts hold the rows before it. */
  firstRow?: number
}

/** With `staging`, its columns are those that leave the stages. */
export interface StagedPlan extends LoadPlan {
  staging?: Staging
}
