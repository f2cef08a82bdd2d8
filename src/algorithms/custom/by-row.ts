// A job's output by row.
import {broadcast} from '../../core/broadcast.ts'
import type {Dataset, MappedBlock} from '../../core/fleet.ts'
import type {Run} from '../../core/run.ts'
import type {Schema} from '../../core/table.ts'
import type {RowResult, TableOutput} from '../../formats/writing/table-output.ts'
import type {ResultValues} from '../../formats/writing/types.ts'
import {checkPeaks} from '../../primitives/sweep/plan-sweep.ts'
import {type SweptRows, USER_ROWS, type UserSweep} from '../../primitives/sweep/sweep.ts'
import {blameUser} from '../../primitives/user-code/module.ts'
import {type CarryOptions, carriedColumns} from '../../table/columns.ts'

/** What the job gave to `table.output`. */
export interface AskedOutput {
  sweep: UserSweep
  /** By field. */
  texts: (string[] | undefined)[]
  /** Its stack has the job's line. */
  callSite: Error
}

/** As many as f32 has. */
const DIGITS = 7

function positionsOf(values: Float32Array, name: string, {length}: string[]): Uint32Array {
  const positions = new Uint32Array(values)
  const wrong = values.find((value, row) => value !== positions[row] || value >= length)
  if (wrong === undefined) return positions
  throw new RangeError(
    `the kernel set "${name}" to ${wrong}, and the positions of its texts go from 0 to ${length - 1}`,
  )
}

function columnsOf({sweep, texts, callSite}: AskedOutput, {values, peaks}: SweptRows): ResultValues[] {
  const rowCount = values.length / sweep.totalCount
  try {
    checkPeaks(sweep, peaks)
    return sweep.fields.map(({name, offset, length = 1}, field) => {
      const own = values.slice(offset * rowCount, (offset + length) * rowCount)
      return texts[field] ? positionsOf(own, name, texts[field]) : own
    })
  } catch (error) {
    throw blameUser(sweep.module, Object.assign(error as Error, {stack: callSite.stack}))
  }
}

export function writeByRow(
  output: TableOutput,
  asked: AskedOutput,
  {dataset, schema, na, run}: {dataset: Dataset; schema: Schema; na?: string[]; run: Run},
  options: CarryOptions,
): Promise<void> {
  const results = asked.sweep.fields.map(({name, length}, field): RowResult<ResultValues[]> => {
    const [texts, valuesOf] = [asked.texts[field], (columns: ResultValues[]): ResultValues => columns[field]]
    const names = length ? Array.from({length}, (_, index) => `${name}[${index}]`) : [name]
    return texts ? {kind: 'choice', name, texts, valuesOf} : {kind: 'number', names, digits: DIGITS, valuesOf}
  })
  const carry = output.carry(schema, carriedColumns(options, schema))
  async function* blocks(): AsyncGenerator<MappedBlock<ResultValues[]>> {
    for await (const block of dataset.map(USER_ROWS, broadcast(asked.sweep), carry)) {
      yield {...block, output: block.output && columnsOf(asked, block.output)}
    }
  }
  return run.stage('write', () => output.writeRows(blocks(), {schema, carry, na, results}, run))
}
