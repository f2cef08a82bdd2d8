// A table after some steps. Steps on single rows pile up as stages, which run whenever the rows are read. One that needs
// all the rows runs at once, and its result is the origin of the steps after it.
import {UserError} from '../../core/errors.ts'
import {Run} from '../../core/run.ts'
import type {ComputeStep, DoneStep, Stage, Staging} from '../../core/stages.ts'
import type {StepReport} from '../../core/steps.ts'
import type {Schema} from '../../core/table.ts'
import type {BlockTrace, Source} from '../../formats/source.ts'
import type {Origin} from './origin.ts'
import type {Session} from './session.ts'
import {madeColumn, positioned, type StepColumn, stepColumns, typeOf} from './shape.ts'
import {Tally} from './tally.ts'

export interface Chain {
  session: Session
  origin: Origin
  /** The origin, where that is a step's result on this machine. */
  result?: {source: Source; step: string}
  stages: Stage[]
  /** One for each step of `stages`. */
  reports: StepReport[]
  columns: StepColumn[]
  done: DoneStep[]
  /** Where this is given no row is read, and it takes the reports in place of the session's run. */
  rehearsal?: Run
  /** See `Outline`. */
  isGuessed?: boolean
}

export const chainOf = (session: Session, origin: Origin): Chain => ({
  session,
  origin,
  stages: [],
  reports: [],
  columns: stepColumns(origin.schema.columns, origin.heads),
  done: [],
})

export const schemaOf = ({origin, done}: Chain, columns: readonly StepColumn[]): Schema => ({
  ...origin.schema,
  columns: columns.map(({column}) => column),
  hasHeader: origin.schema.hasHeader || done.some(({makes}) => makes.length > 0),
})

const briefly = (columns: readonly StepColumn[]): Staging['columns'] =>
  columns.map(({column: {name, kind}}) => ({name, kind}))

export const stagingOf = ({session, stages, columns}: Chain): Staging | undefined =>
  stages.length === 0 ? undefined : {stages, columns: briefly(columns), folder: session.folder}

export function newReport(run: Run, step: string, ranOn: string): StepReport {
  const report = {step, ranOn, rowsIn: 0, rowsOut: 0, ms: 0}
  run.steps.push(report)
  return report
}

/** A message about a cell of a result must not name the table that holds it. */
export function relabelled(error: unknown, {result}: Chain): unknown {
  const [path] = result?.source.paths ?? []
  if (!result || !(error instanceof UserError) || error.file !== path) return error
  const {code, cure, column, line} = error
  const name = `The result of ${/^\S+/.exec(result.step)?.[0]}`
  return new UserError(error.message.replace(path, name), {code, cure, column, line})
}

/** A whole read's blocks, with its counts in the report at the end. */
export async function* tallied<Block extends {trace: BlockTrace}>(
  chain: Chain,
  blocks: AsyncIterable<Block>,
): AsyncGenerator<Block> {
  const tally = new Tally(chain.reports)
  try {
    for await (const block of blocks) {
      tally.add(block.trace.stepCounts)
      yield block
    }
  } catch (error) {
    throw relabelled(error, chain)
  }
  tally.settle(chain.session.run)
}

/** A place that is kept by itself becomes a whole column. */
const renamed = ({column, head}: StepColumn, name: string): StepColumn => ({
  column: {...column, name, placeOf: undefined},
  head,
})

export function withCompute(chain: Chain, step: ComputeStep): Chain {
  const {session, origin, columns, rehearsal: run = session.run} = chain
  const makes = step.adds.map(({name}) => name)
  const head = columns[0].head.map(() => Number.NaN)
  const made = step.adds.map(({name, type}, index) => ({
    ...madeColumn(name, type, head, false, run),
    position: ~index,
  }))
  const kept = step.keeps.flatMap(({column: position, name, as}) => {
    const own = columns[position]
    const places = columns.flatMap((place, at) => {
      if (own.column.kind !== 'vector' || place.vector !== own.column.name) return []
      return {...renamed(place, name + place.column.name.slice(own.column.name.length)), vector: name, position: at}
    })
    // A place that is listed by itself becomes a whole column.
    const {column} = renamed(own, name)
    const retyped = as && {head, type: undefined}
    return [{...own, ...retyped, column: {...column, ...as}, vector: undefined, position}, ...places]
  })
  const after = positioned([...kept, ...made])
  const stage: Stage = {
    kind: 'compute',
    step,
    columns: briefly(columns),
    origins: after.map(({position}) => position as number),
  }
  const reads = step.plan.fields.map(({column}) => columns[column].column.name)
  return {
    ...chain,
    stages: [...chain.stages, stage],
    reports: [...chain.reports, newReport(step.text ? run : new Run(), step.text, origin.ranOn)],
    columns: after,
    done: [...chain.done, {step, before: schemaOf(chain, columns), types: columns.map(typeOf), reads, makes}],
  }
}
