// Runs a stage's queries on one block. DuckDB gets only the columns that the steps name.
import {messageOf} from '../../core/errors.ts'
import {sumOf} from '../../core/numbers.ts'
import {hashKeys} from '../../core/random.ts'
import type {Spooling, SqlInput, SqlStage} from '../../core/stages.ts'
import type {StepCount} from '../../core/steps.ts'
import {printableLine} from '../../core/terminal-text.ts'
import {complaintOf} from '../../formats/cell-faults.ts'
import type {TypedJob} from '../../formats/columnar.ts'
import {areIntegers} from '../../formats/duckdb/append.ts'
import {asNumber, asText, carriedCell, type Expression, queryOf} from '../../formats/duckdb/selection.ts'
import type {Packed} from '../../formats/duckdb/packed.ts'
import type {Slate} from '../../formats/duckdb/slate.ts'
import type {Batch} from '../../formats/duckdb/vectors.ts'
import {type Complaint, shown} from '../../formats/faults.ts'
import type {Spooled} from '../../formats/source.ts'
import type {Numbers, Texts} from '../../formats/typed-columns.ts'
import {exactNumberField} from '../exact.ts'
import {cellsOf, joinTexts} from '../../formats/cells.ts'
import {type Frame, noColumns, RowFault} from './frame.ts'
import {restoring} from './gathering.ts'
import {
  DROPPED_BY,
  IS_ALIVE,
  layersSql,
  positionColumn,
  ROW,
  slateColumns,
  spelledColumn,
  unmatchedIn,
} from './layers.ts'
import {isIdle, type Need} from './needs.ts'
import {withSlate} from './sandbox.ts'
import {spelled} from './spelled.ts'
import {copiedInputs, judgeTrial, leanStage, nextWay, type Way} from './spool-plan.ts'

export interface StageContext {
  job: TypedJob
  folder: string
  /** The number of the raw block's first row in the whole input. */
  firstRow: number
}

type Counts = Omit<StepCount, 'ms'>[]

/** Keeps a sample apart from the draws that an algorithm makes with the same seed. */
const SAMPLE_DRAWS = 0x5a3b1e

function inputComplaint(input: SqlInput, name: string, value: number, text?: string): Complaint | undefined {
  // An infinity is a value like any other to a step, which may be there to drop it.
  if (text !== undefined && !/^\s*[-+]?inf(inity)?\s*$/i.test(text))
    return complaintOf({field: exactNumberField(input.column), column: name, value, text})
  if (!input.needsEveryDigit) return undefined
  return {
    code: 'bad-cell',
    column: name,
    text: `column ${shown(name)} holds a number near ${value}, which is far longer than those of the first rows and would lose digits.`,
    cure: 'Move a row with such a number to the top, so that the column is read with all its digits.',
  }
}

/** Cells that are no numbers end the read, or their rows are skipped, before any step sees them. */
function checkInputs({inputs, columns}: SqlStage, frame: Frame, {skipsBadRows}: TypedJob, hasIntegers: boolean): void {
  const complaints = new Map<number, Complaint>()
  for (const input of inputs) {
    const column =
      input.isNumber && !(hasIntegers && input.isWhole) ? frame.columns.numbers.get(input.column) : undefined
    if (column?.kind !== 'numbers' || !(input.needsEveryDigit || frame.raw.tracks?.badTexts.size)) continue
    const {values, start, step} = column
    for (let row = 0, at = start; row < frame.rowCount; row++, at += step) {
      if (!(Math.abs(values[at]) >= 2 ** 53) || complaints.has(row)) continue
      const complaint = inputComplaint(input, columns[input.column].name, values[at], frame.badTextAt(column, row))
      if (complaint) complaints.set(row, complaint)
    }
  }
  if (complaints.size === 0) return
  const first = [...complaints.keys()].reduce((least, row) => Math.min(least, row))
  const fault = frame.faultAt(first, complaints.get(first) as Complaint)
  if (!skipsBadRows) throw new RowFault(fault)
  frame.raw.skippedCount += complaints.size
  frame.raw.firstSkipped ??= fault
  frame.keep(frame.rows.map((_, row) => row).filter((row) => !complaints.has(row)))
}

function drawsOf({seed, round}: SqlStage['draws'][number], frame: Frame, firstRow: number): Numbers {
  const key = hashKeys(SAMPLE_DRAWS, seed, round)
  const values = Float64Array.from(frame.rows, (row) => hashKeys(key, firstRow + row) / 2 ** 32)
  return {kind: 'numbers', values, start: 0, step: 1}
}

function joinBatches(batches: readonly Batch[], index: number, {type}: Expression): Numbers | Texts {
  if (type === 'VARCHAR') return joinTexts(batches.map(({columns}) => columns[index] as Texts))
  const values = new Float64Array(batches.reduce((sum, {rowCount}) => sum + rowCount, 0))
  for (let at = 0, row = 0; at < batches.length; row += batches[at++].rowCount)
    values.set((batches[at].columns[index] as Numbers).values, row)
  return {kind: 'numbers', values, start: 0, step: 1}
}

export function selectColumns(slate: Slate, expressions: Expression[], from: string): Promise<(Numbers | Texts)[]> {
  const {sql, types} = queryOf(expressions, from)
  return slate.withBatches(sql, types, (batches) =>
    expressions.map((expression, index) => joinBatches(batches, index, expression)),
  )
}

/** A block's rows as a table, for as long as its stage runs. */
class BlockTable {
  private readonly slate: Slate
  private readonly stage: SqlStage
  private readonly frame: Frame
  private readonly query: string
  private readonly columns: (Numbers | Texts)[]

  constructor(slate: Slate, stage: SqlStage, frame: Frame, firstRow: number) {
    const {numbers, texts} = frame.columns
    this.slate = slate
    this.stage = stage
    this.frame = frame
    this.query = layersSql(stage)
    this.columns = [
      positionColumn(frame.rowCount),
      ...stage.inputs
        .filter(({isAbsent}) => !isAbsent)
        .map(({column, isNumber}) => (isNumber ? numbers : texts).get(column) as Numbers | Texts),
      ...stage.draws.map((draw) => drawsOf(draw, frame, firstRow)),
    ]
  }

  fill(rowCount = this.frame.rowCount): Promise<void> {
    return this.slate.fill(this.columns, rowCount)
  }

  async count(groupKeys: string[] = []): Promise<{counts: Counts; groupCount: number}> {
    const {layers} = this.stage
    const conditions = layers.map(({does}, at) =>
      does === 'filter' ? `${DROPPED_BY} = ${at + 1}` : does === 'make' ? undefined : unmatchedIn(at),
    )
    const sums = [
      ...conditions.map((condition) => (condition ? `count(*) FILTER (${condition})` : '0')),
      groupKeys.length > 0 ? `approx_count_distinct(hash(${groupKeys.join()}))` : '0',
    ]
    const expressions = sums.map((sum): Expression => ({sql: `${sum}::DOUBLE`, type: 'DOUBLE'}))
    const isAsked = sums.some((sum) => sum !== '0')
    const found = isAsked ? await selectColumns(this.slate, expressions, `(${this.query})`) : []
    const values = sums.map((_, at) => (found[at] as Numbers | undefined)?.values[0] ?? 0)
    return {counts: this.countsOf(values), groupCount: values[layers.length]}
  }

  async select(need: Need, job: TypedJob): Promise<Counts> {
    const {stage, frame} = this
    const {origins, layers} = stage
    const made = noColumns()
    const wanted: {expression: Expression; take: (column: Numbers | Texts) => unknown}[] = []
    for (const form of ['numbers', 'texts', 'carry'] as const) {
      for (const index of need[form].filter((at) => origins[at] < 0).map((at) => ~origins[at])) {
        const column = spelledColumn(stage.made[index].id, stage.made[index].type)
        // We spell a double several times faster than DuckDB does.
        const isNumeric = form === 'numbers' || (form === 'carry' && column.type === 'DOUBLE' && !job.na)
        const expression: Expression =
          (isNumeric && asNumber(column)) ||
          (form === 'carry' ? {sql: carriedCell(column, job), type: 'VARCHAR'} : asText(column))
        const take = (found: Numbers | Texts): unknown =>
          form === 'carry'
            ? made.carry.set(index, cellsOf(found.kind === 'texts' ? found : spelled(found.values)))
            : made[form].set(index, found as Texts)
        wanted.push({expression, take})
      }
    }
    const order = layers.some(({does}) => does === 'join') ? `ORDER BY ${ROW}` : ''
    const [rowNumbers, ...columns] = await selectColumns(
      this.slate,
      [{sql: `${ROW}::DOUBLE`, type: 'DOUBLE'}, ...wanted.map(({expression}) => expression)],
      `(${this.query}) WHERE ${IS_ALIVE} ${order}`,
    )
    for (const [at, {take}] of wanted.entries()) take(columns[at])
    const rows = new Uint32Array((rowNumbers as Numbers).values)
    const counts = await this.countsAfter(rows.length)
    frame.advance(origins, need, made, rows)
    return counts
  }

  async spool(spooling: Spooling, way: Way): Promise<{counts: Counts; spooled?: Spooled}> {
    const {tail, groups} = spooling
    const counted = way !== 'rows' || tail ? await this.count(way === 'trial' ? groups?.keys : []) : undefined
    const aliveCount = counted?.counts.at(-1)?.rowsOut ?? 0
    if (counted && aliveCount === 0) return {counts: counted.counts}
    const isMerged = way === 'trial' ? judgeTrial(aliveCount, counted?.groupCount ?? 0) : way === 'merged'
    const alive = `(${this.query}) WHERE ${IS_ALIVE}`
    const rows = await (isMerged && groups
      ? this.slate.packed(
          `SELECT ${restoring(groups.columns)} FROM (SELECT ${groups.select} FROM ${alive} GROUP BY ALL)`,
        )
      : this.packedRows(spooling, alive))
    const counts = counted?.counts ?? (await this.countsAfter(sumOf(rows.rowCounts)))
    return {counts, spooled: rows.rowCounts.length > 0 ? {rows, isMerged} : undefined}
  }

  private packedRows(spooling: Spooling, from: string): Promise<Packed> {
    const {columns, tail, groups} = spooling
    const beside = copiedInputs(this.stage, spooling).map(
      (input, at) =>
        input && {
          cells: this.frame.columns.numbers.get(input.column) as Numbers,
          addsZero: !!columns[at].copies?.addsZero,
        },
    )
    const select = [beside.some(Boolean) && ROW, restoring(columns.filter((_, at) => !beside[at]))].filter(Boolean)
    const order = this.stage.layers.some(({does}) => does === 'join') && !groups ? `ORDER BY ${ROW}` : ''
    return this.slate.packed(`SELECT ${select.join()} FROM ${from} ${tail || order}`, beside)
  }

  /** A lone filter's count follows from the rows that are left. */
  private async countsAfter(aliveCount: number): Promise<Counts> {
    const {layers} = this.stage
    return /^(filter)?$/.test(layers.flatMap(({does}) => (does === 'make' ? [] : does)).join())
      ? this.countsOf(layers.map(() => this.frame.rowCount - aliveCount))
      : (await this.count()).counts
  }

  /** DuckDB names neither the step nor the row that it failed at, so both are found by halving. */
  async blame(error: unknown): Promise<unknown> {
    const {stage, frame} = this
    const failureOf = async (layerCount: number, rowCount: number): Promise<string | undefined> => {
      const sql = `SELECT max(hash(COLUMNS(*))) FROM (${layersSql({...stage, layers: stage.layers.slice(0, layerCount)})})`
      await this.fill(rowCount)
      return this.slate.withBatches(sql, [], () => undefined).catch(messageOf)
    }
    const leastFailing = async (most: number, fails: (count: number) => Promise<unknown>): Promise<number> => {
      let [low, high] = [0, most]
      while (low < high) {
        const middle = (low + high) >> 1
        if (await fails(middle)) high = middle
        else low = middle + 1
      }
      return low
    }
    const {length} = stage.layers
    if (/^(Out of Memory|IO) Error/.test(messageOf(error)) || !(await failureOf(length, frame.rowCount))) return error
    const rowCount = await leastFailing(frame.rowCount, (count) => failureOf(length, count))
    const layerCount = await leastFailing(length, (count) => failureOf(count, rowCount))
    const [message] = ((await failureOf(layerCount, rowCount)) ?? '').split('\n')
    const nameOf = (id: string): string =>
      stage.columns[stage.inputs.find((input) => input.id === `"${id}"`)?.column ?? -1]?.name ?? id
    const reason = printableLine(message.replace(/^[\w ]+ Error: |\.$/g, '').replace(/#\d+$/, nameOf)).slice(0, 300)
    const complaint =
      layerCount === 0
        ? {
            text: `a cell is unlike those of the first rows: ${reason}.`,
            cure: 'Correct the cell, or list it in --na if it means "missing".',
          }
        : {
            text: `${printableLine(stage.layers[layerCount - 1].text)} failed: ${reason}.`,
            cure: 'Drop such rows with an earlier --where, or write try(EXPR), which gives an empty cell in place of an error.',
          }
    return new RowFault(frame.faultAt(Math.max(0, rowCount - 1), {code: 'step-failed', ...complaint}))
  }

  /** `found` has, by layer, the rows that a filter dropped or that a join left unmatched. */
  private countsOf(found: readonly number[]): Counts {
    let rowsOut = this.frame.rowCount
    return this.stage.layers.map(({does}, at) => {
      const rowsIn = rowsOut
      if (does === 'filter') rowsOut -= found[at]
      return {rowsIn, rowsOut, unmatched: does === 'join' || does === 'lookup' ? found[at] : undefined}
    })
  }
}

export async function runSqlStage(
  stage: SqlStage,
  frame: Frame,
  need: Need,
  {job, folder, firstRow}: StageContext,
): Promise<{counts: Counts; spooled?: Spooled}> {
  const hasIntegers = stage.inputs.every(({column, isNumber, isWhole}) => {
    const cells = frame.columns.numbers.get(column)
    return !(isNumber && isWhole) || (cells?.kind === 'numbers' && areIntegers(cells, frame.rowCount))
  })
  checkInputs(stage, frame, job, hasIntegers)
  if (isIdle(stage, need)) {
    frame.advance(stage.origins, need, noColumns())
    return {counts: stage.layers.map(() => ({rowsIn: frame.rowCount, rowsOut: frame.rowCount}))}
  }
  const {spooling} = stage
  const way = spooling && nextWay(spooling)
  const given = spooling && way === 'rows' ? leanStage(stage, spooling) : stage
  return withSlate(folder, stage.tables, slateColumns(given, hasIntegers), async (slate) => {
    const table = new BlockTable(slate, given, frame, firstRow)
    await table.fill()
    try {
      return spooling && way ? await table.spool(spooling, way) : {counts: await table.select(need, job)}
    } catch (error) {
      throw await table.blame(error)
    }
  })
}
