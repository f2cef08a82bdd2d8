import {refuseFlag, UserError} from '../../core/errors.ts'
import type {Carry, Dataset} from '../../core/fleet.ts'
import {type JobOptions, type JobReport, jobReport} from '../../core/job.ts'
import type {FormatOptions, Input, Schema} from '../../core/table.ts'
import {countOf} from '../../core/terminal-text.ts'
import {withFleet} from '../../fleet/job.ts'
import {carriedColumn} from '../../formats/writing/columns.ts'
import {type TableOutput, withTableOutput} from '../../formats/writing/table-output.ts'
import type {OutputColumn} from '../../formats/writing/types.ts'
import {refuseSharedStdin} from '../../output/model-file.ts'
import {type ReportOptions, type Target, withReport} from '../../output/targets.ts'
import {allNames, carriedColumns, namesAt, quotedNames, wholeColumns} from '../../table/columns.ts'
import {positionsOfNames} from '../../table/find-columns.ts'
import {NEIGHBORS_KERNELS} from './kernel-sources.ts'
import {checkSearchOptions, type Job, openJob, openQueries, prepare, type SearchOptions} from './load.ts'
import {collectPairs, findPairs, type Pairs, type Tally} from './pairs.ts'
import {readRecords} from './records.ts'
import {DEFAULT_K, type DedupeReport, type Metric, type NeighborsReport} from './types.ts'
import {writeOthers, writePairs} from './write.ts'

interface Outputs extends ReportOptions {
  /** Write the table here, in bounded memory, in place of returning arrays. */
  output?: Target
}

export interface NeighborsCall extends SearchOptions, Outputs {
  /** 10, unless `within` alone is given. */
  k?: number
  within?: number
  /** The rows that ask. Without it every row does, and is not its own neighbour. */
  query?: Input
}

export interface DedupeCall extends SearchOptions, Outputs {
  within: number
  /** Write the input without the duplicates, in place of their list. */
  drop?: boolean
}

/** The arrays are empty with `output`. */
export interface NeighborsResult extends Pairs {
  report: NeighborsReport
}

/** For each row with an earlier one that near: the nearest such. The arrays are empty where `output` got that list. */
export interface DedupeResult {
  report: DedupeReport
  rows: Uint32Array
  duplicateOf: Uint32Array
  distances: Float64Array
}

/** Lends an open table to a search. */
export type WithJob = <Result>(search: (job: Job) => Promise<Result>) => Promise<Result>

function keptOf(
  output: TableOutput | undefined,
  schema: Schema,
  positions: number[] | undefined,
  prefix = '',
): {carry?: Carry; columns: OutputColumn[]} {
  if (!output || !positions?.length) return {columns: []}
  const columns = positions.map((position) => carriedColumn(schema.columns[position]))
  return {
    carry: output.carry(schema, positions),
    columns: prefix ? columns.map((column) => ({...column, name: prefix + column.name, isAdded: true})) : columns,
  }
}

function keptInQueries({run, table: {schema}}: Job, kept: number[] | undefined, queries: Schema): number[] {
  const names = namesAt(schema, kept ?? [])
  const positions = positionsOfNames(names, allNames(queries))
  const absent = names.filter((_, at) => positions[at] < 0)
  if (absent.length > 0)
    run.note('kept-for-neighbors', `The queries lack ${quotedNames(absent)}, so only the neighbours' is shown.`)
  return positions.filter((position) => position >= 0)
}

function refuseLargeK(k: number | undefined, {rowCount}: Dataset, areOwn: boolean): void {
  const most = rowCount - Number(areOwn)
  if (k === undefined || k <= most) return
  throw new UserError(
    `-k is ${k}, but there ${most === 1 ? 'is' : 'are'} only ${countOf(most, areOwn ? 'other row' : 'row')} to find.`,
    {
      code: 'too-few-rows',
      cure: most > 0 ? `Give -k ${most} or less, or more rows.` : 'Give more rows.',
    },
  )
}

function reportOf(
  {fleet, run, table, columns}: Job,
  rows: Dataset,
  {metric = 'euclidean', within}: NeighborsCall,
): JobReport & {columns: string[]; metric: Metric; within?: number} {
  return {columns: namesAt(table.schema, columns), metric, within, ...jobReport(fleet, run, rows)}
}

export function deliverNeighbors(withJob: WithJob, options: NeighborsCall): Promise<NeighborsResult> {
  const {within, k = within === undefined ? DEFAULT_K : undefined, query} = options
  if (k !== undefined && !(Number.isInteger(k) && k >= 1))
    refuseFlag(`-k is ${k}.`, 'Give a whole number of at least 1.')
  checkSearchOptions(options)
  const tally: Tally = {pairCount: 0, nearestDistances: []}

  async function search(job: Job, output?: TableOutput): Promise<NeighborsResult> {
    const {
      run,
      table: {schema},
    } = job
    const asking = query === undefined ? undefined : await openQueries(job, query)
    const kept = carriedColumns({...options, ...job.afterSteps}, schema)
    const ofFound = keptOf(output, schema, kept, 'neighbor_')
    const ofAsking = asking
      ? keptOf(output, asking.table.schema, keptInQueries(job, kept, asking.table.schema))
      : keptOf(output, schema, kept)
    const prepared = await prepare(job, {...options, ...job.afterSteps, mirroredK: k}, asking)
    const {rows, queries} = prepared
    try {
      if (within === undefined) refuseLargeK(k, rows, !queries)
      const pairs = await run.stage('search', async () => {
        const found = await readRecords(rows, ofFound.carry)
        const records = {found, asking: queries ? await readRecords(queries, ofAsking.carry) : found}
        const pieces = findPairs(
          prepared,
          {k: k && Math.min(k, rows.rowCount), within, wantsEarlier: false},
          records,
          tally,
          run,
        )
        const numbers = {rows: 'row', ranks: 'rank', neighbors: 'neighbor'}
        if (output)
          await writePairs(
            output,
            pieces,
            {numbers, askingColumns: ofAsking.columns, foundColumns: ofFound.columns, na: job.format.na},
            records,
            run,
          )
        return collectPairs(output ? [] : pieces)
      })
      return {
        report: {k, queries: (queries ?? rows).rowCount, pairs: tally.pairCount, ...reportOf(job, rows, options)},
        ...pairs,
      }
    } finally {
      await queries?.release()
      await asking?.table.close()
    }
  }
  return withReport(
    options,
    () => withTableOutput(options.output, options, (output) => withJob((job) => search(job, output))),
    async ({report}) => (await import('./page.ts')).neighborsPage(report, tally),
  )
}

export function deliverDedupe(withJob: WithJob, options: DedupeCall): Promise<DedupeResult> {
  const {within, drop = false} = options
  checkSearchOptions(options)
  const tally: Tally = {pairCount: 0, nearestDistances: []}

  async function search(job: Job, output?: TableOutput): Promise<DedupeResult> {
    const {
      run,
      table: {schema},
      format: {na},
    } = job
    if (drop) output?.carry(schema, wholeColumns(schema))
    const listOutput = drop ? undefined : output
    const kept = carriedColumns({...options, ...job.afterSteps}, schema)
    const [ofAsking, ofFound] = ['', 'duplicate_of_'].map((prefix) => keptOf(listOutput, schema, kept, prefix))
    const prepared = await prepare(job, {...options, ...job.afterSteps})
    const {rows, neighbors, distances} = await run.stage('search', async () => {
      const found = await readRecords(prepared.rows, ofFound.carry)
      const records = {found, asking: found}
      const pieces = findPairs(prepared, {k: 1, within, wantsEarlier: true}, records, tally, run)
      const numbers = {rows: 'row', neighbors: 'duplicate_of'}
      if (listOutput)
        await writePairs(
          listOutput,
          pieces,
          {numbers, askingColumns: ofAsking.columns, foundColumns: ofFound.columns, na},
          records,
          run,
        )
      return collectPairs(listOutput ? [] : pieces)
    })
    if (drop && output) await run.stage('write', () => writeOthers(output, prepared.rows, schema, rows, na, run))
    run.note(
      'duplicates',
      `${drop ? 'Dropped' : 'Found'} ${countOf(tally.pairCount, 'duplicate')} among ${countOf(prepared.rows.rowCount, 'row')}.`,
    )
    return {
      report: {duplicates: tally.pairCount, ...reportOf(job, prepared.rows, options)},
      rows,
      duplicateOf: neighbors,
      distances,
    }
  }
  return withReport(
    options,
    () => withTableOutput(options.output, options, (output) => withJob((job) => search(job, output))),
    async ({report}) => (await import('./page.ts')).dedupePage(report, tally),
  )
}

type FileOptions = JobOptions & FormatOptions

const onFiles =
  (input: Input, options: FileOptions & SearchOptions): WithJob =>
  (search) =>
    withFleet(NEIGHBORS_KERNELS, options, async (fleet, run) => {
      if (options.backend === 'gpujs')
        run.note('cpu-kernels', "GPU.js has no kernels for this search, so it runs on the CPU's.")
      return search(await openJob(fleet, run, input, options))
    })

export async function findNeighbors(input: Input, options: FileOptions & NeighborsCall = {}): Promise<NeighborsResult> {
  refuseSharedStdin(options.query, input, 'The queries')
  return deliverNeighbors(onFiles(input, options), options)
}

export async function dedupe(input: Input, options: FileOptions & DedupeCall): Promise<DedupeResult> {
  return deliverDedupe(onFiles(input, options), options)
}
