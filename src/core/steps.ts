// Steps as plain data. docs/steps.md says what each does.

/** Names, 1-based positions and ranges: `age,5-9`, or the same items as an array. */
type Columns = string | readonly (string | number)[]

export interface WhereStep {
  where: string
}

export interface DeriveStep {
  /** `NAME = EXPR` */
  derive: string
}

export interface JoinStep {
  /** A table's path. */
  join: string
  /** Names, or `a=b` where they differ. */
  on: string | readonly string[]
}

export interface SampleStep {
  sample: number
}

export interface OneHotStep {
  oneHot: Columns
  /** By column, in place of the values that the rows hold. Any other value gives 0 throughout. */
  values?: readonly (readonly string[])[]
}

export interface PcaStep {
  pca: number
}

export interface ApplyStep {
  /** A model or its path. */
  apply: string | object
}

export interface GroupStep {
  /** Without it, all rows are one group. */
  groupBy?: Columns
  /** Each is `NAME = EXPR`. */
  aggregate?: string | readonly string[]
}

export interface SortStep {
  sort: string
}

export interface LimitStep {
  limit: number
}

export interface SqlStep {
  sql: string
  /** Paths, by the name that the query knows them by. */
  tables?: Record<string, string>
}

export type RelationalStep =
  WhereStep | DeriveStep | JoinStep | SampleStep | OneHotStep | GroupStep | SortStep | LimitStep | SqlStep

export type Step = RelationalStep | PcaStep | ApplyStep

export interface StepOptions {
  /** They run in this order, before columns are chosen. */
  steps?: readonly Step[]
  /** Give the features of a `pca` step the variance 1 first. */
  standardize?: boolean
  /** What grouping, sorting and a query may take before they spill to disk. A quarter of the machine's by default. */
  stepMemoryBytes?: number
}

export interface StepReport {
  step: string
  ranOn: string
  rowsIn: number
  rowsOut: number
  ms: number
}

/** What one step did to one block. */
export interface StepCount {
  rowsIn: number
  rowsOut: number
  /** Of a join, or of --one-hot with given values. */
  unmatched?: number
  ms: number
}

/** Whether merely adding it to a table reads rows. */
export const readsRows = (step: object): boolean =>
  ['join', 'groupBy', 'aggregate', 'sort', 'limit', 'sql'].some((kind) => kind in step) ||
  ('oneHot' in step && !(step as OneHotStep).values)

const listed = (list: Columns): string => [list].flat().join()

/** As it is written on the command line, but for the shell's quotes. */
export function stepText(step: Step): string {
  if ('where' in step) return `--where ${step.where}`
  if ('derive' in step) return `--derive ${step.derive}`
  if ('join' in step) return `--join ${step.join} --on ${listed(step.on)}`
  if ('sample' in step) return `--sample ${step.sample}`
  if ('oneHot' in step) return `--one-hot ${listed(step.oneHot)}`
  if ('pca' in step) return `--pca ${step.pca}`
  if ('apply' in step) return `--apply ${typeof step.apply === 'string' ? step.apply : 'MODEL'}`
  if ('sort' in step) return `--sort ${step.sort}`
  if ('limit' in step) return `--limit ${step.limit}`
  if ('sql' in step) return `--sql ${step.sql}`
  const aggregates = [step.aggregate ?? []].flat().map((text) => `--aggregate ${text}`)
  return [...(step.groupBy === undefined ? [] : [`--group-by ${listed(step.groupBy)}`]), ...aggregates].join(' ')
}
