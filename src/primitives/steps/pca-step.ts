// --pca. It is fitted on the workers' devices. Rows that a job loads are projected there too, and others as they are read.
import {refuseFlag, UserError} from '../../core/errors.ts'
import type {Cost, Dataset, LoadOptions, Table} from '../../core/fleet.ts'
import {sumOf} from '../../core/numbers.ts'
import type {Run} from '../../core/run.ts'
import type {ComputeStep} from '../../core/stages.ts'
import type {StepReport} from '../../core/steps.ts'
import type {Field, LoadPlan, Narrowing, Schema} from '../../core/table.ts'
import {countOf} from '../../core/terminal-text.ts'
import {CarriedRecords} from '../../formats/writing/carried-records.ts'
import {allNames, namesAt, quotedNames, wholeColumns} from '../../table/columns.ts'
import {fitComponents, type Projected, projectionOf, projectRows} from '../pca/components.ts'
import {projectMap} from '../pca/passes.ts'
import {freeNames, type KernelCall, keptAsNamed} from './kernel-call.ts'
import type {StoredPca} from './stored.ts'

/** The eigenvectors' time grows with the cube of this, and a partial's size with its square. */
const MAX_FEATURES = 4096

const MISSING_CURE =
  "--pca needs every cell. Leave such rows out with --where 'NAME is not null', or fill them with --derive 'NAME = coalesce(NAME, 0)'."

function planOf(features: readonly number[], narrowing: readonly Narrowing[], missing: StoredPca['missing']): LoadPlan {
  const fields = features.map((column, at): Field => ({kind: 'number', column, missing, ...narrowing[at]}))
  return {fields, missingCure: MISSING_CURE}
}

/** A vector goes with any of its places. */
function othersOf(schema: Schema, features: readonly number[]): number[] {
  const taken = new Set(features.map((column) => schema.columns[column].placeOf ?? column))
  return wholeColumns(schema).filter((column) => !taken.has(column))
}

function fittedParts(stored: StoredPca, features: readonly number[]): Pick<ComputeStep, 'plan' | 'parameters'> {
  const slots = stored.makes.map((_, component) => ({component}))
  const parameters: KernelCall = {parameters: projectionOf(stored, slots)}
  return {plan: planOf(features, stored.narrowing, stored.missing), parameters}
}

const shapeOf = (keeps: ComputeStep['keeps'], makes: string[]): Omit<ComputeStep, 'plan' | 'parameters'> => ({
  compute: projectMap.name,
  text: `--pca ${makes.length}`,
  keeps: keeps.filter(({name}) => !makes.includes(name)),
  adds: makes.map((name) => ({name, type: 'FLOAT'})),
})

/** A model's step, on a table that has its features at these positions. The columns of `spared` stay. */
export function replayedPca(stored: StoredPca, schema: Schema, features: number[], spared: string[]): ComputeStep {
  const removed = features.filter((column) => !spared.includes(schema.columns[column].name))
  return {...shapeOf(keptAsNamed(schema, othersOf(schema, removed)), stored.makes), ...fittedParts(stored, features)}
}

function checkCount(count: number, names: string[]): void {
  if (names.length > MAX_FEATURES) {
    throw new UserError(`--pca takes at most ${countOf(MAX_FEATURES, 'feature')}, and there are ${names.length}.`, {
      code: 'limit',
      cure: 'Choose fewer with --columns.',
    })
  }
  if (Number.isInteger(count) && count >= 1 && count <= names.length) return
  refuseFlag(
    `--pca cannot make ${count} components of ${countOf(names.length, 'feature')}: ${quotedNames(names)}.`,
    `Give from 1 to ${names.length}.`,
  )
}

export interface PcaRequest {
  count: number
  features: number[]
  standardize: boolean
  missing: StoredPca['missing']
}

/** The columns that it makes are known at once, so later steps are checked before it reads a row. */
export class PcaFit {
  /** It has no parameters until the fit, and no row may pass it before then. */
  readonly step: ComputeStep
  stored?: StoredPca
  private readonly before: Table
  private readonly request: PcaRequest
  private readonly run: Run

  constructor(before: Table, request: PcaRequest, run: Run) {
    const {schema} = before
    const {count, features, missing} = request
    checkCount(count, namesAt(schema, features))
    const keeps = keptAsNamed(schema, othersOf(schema, features))
    const makes = freeNames(
      keeps,
      Array.from({length: count}, (_, component) => `pc${component + 1}`),
    )
    const narrowing = features.map((column) => schema.columns[column].narrowing)
    this.step = {...shapeOf(keeps, makes), plan: planOf(features, narrowing, missing), parameters: undefined}
    this.before = before
    this.request = request
    this.run = run
  }

  get makes(): string[] {
    return this.step.adds.map(({name}) => name)
  }

  async fit(): Promise<void> {
    if (this.stored) return
    const rows = await this.run.stage('read', () =>
      this.before.load(this.step.plan, this.costWith({operationsPerRow: 0})),
    )
    await this.fitOn(rows).finally(() => rows.release())
  }

  /** For the last step. `after` is the table with it, and the first load fits it and projects the rows in one read. */
  fitWhenLoaded(after: Table, report: StepReport): Table {
    const fitted = (): Promise<Table> => this.fit().then(() => after)
    return Object.assign(Object.create(after) as Table, {
      load: async (plan: LoadPlan, cost: Cost, options: LoadOptions = {}) =>
        (await this.loadProjected(after, plan, cost, options, report)) ?? (await fitted()).load(plan, cost, options),
    })
  }

  private costWith(cost: Cost): Cost {
    return {...cost, operationsPerRow: cost.operationsPerRow + this.request.features.length ** 2}
  }

  private async fitOn(rows: Dataset): Promise<StoredPca> {
    const {run, request, step, makes} = this
    const {count, features, missing} = request
    const components = await run.stage('pca', () => fitComponents(rows, [...features.keys()], request, run.signal))
    const reads = namesAt(this.before.schema, features)
    this.stored = {pca: count, reads, makes, missing, ...components}
    Object.assign(step, fittedParts(this.stored, features))
    const what = `${countOf(reads.length, request.standardize ? 'standardized column' : 'column')}, ${quotedNames(reads, 4)}`
    run.note('pca', `${step.text} keeps ${(100 * sumOf(components.shares)).toFixed(1)}% of the variance of ${what}.`)
    return this.stored
  }

  /** Undefined where the job wants the rows in a way that only reading them through the step gives. */
  private async loadProjected(
    after: Table,
    plan: LoadPlan,
    cost: Cost,
    {fingerprint, carry}: LoadOptions,
    report: StepReport,
  ): Promise<Dataset | undefined> {
    const {before, step} = this
    const names = allNames(after.schema)
    const components = new Map(this.makes.map((name, component) => [names.indexOf(name), component]))
    const positions = new Map(allNames(before.schema).map((name, position) => [name, position]))
    const columnBefore = (column: number): number => positions.get(names[column]) as number
    const isPlain = (field: Field): boolean =>
      field.kind === 'number' && field.offset === 0 && field.scale === 1 && !field.nonNegative
    const isNeeded = plan.fields.some(({column}) => components.has(column))
    const fits = plan.fields.every((field) => !components.has(field.column) || isPlain(field))
    if (this.stored || fingerprint || plan.normalizedSlotCount || !isNeeded || !fits) return undefined

    const fields = [...step.plan.fields]
    const slots = plan.fields.map((field): Projected => {
      const component = components.get(field.column)
      return component === undefined
        ? {slot: fields.push({...field, column: columnBefore(field.column)}) - 1}
        : {component}
    })
    const carryBefore = (wanted: LoadOptions['carry']): LoadOptions['carry'] | false =>
      wanted?.carry?.some((column) => components.has(column))
        ? false
        : wanted && {...wanted, carry: wanted.carry?.map(columnBefore)}
    const early = carryBefore(carry)
    const rows = await before.load({...step.plan, fields}, this.costWith({...cost, viewWidth: slots.length}), {
      carry: early || undefined,
    })
    // The components are those of every row, also of one that the job drops for another reason.
    if (rows.droppedCount > 0 && fields.slice(step.plan.fields.length).some(({missing}) => missing === 'drop')) {
      await rows.release()
      return undefined
    }

    const startedMs = performance.now()
    const projection = projectionOf(await this.fitOn(rows), slots)
    const followed = plan.fields.map((field, slot) => ({
      ...(rows.plan.fields[projection.sources[slot]] ?? field),
      column: field.column,
    }))
    const projected = await this.run.stage('pca', () => projectRows(rows, projection, {...plan, fields: followed}))
    const recordCount = rows.rowCount + rows.droppedCount
    const ms = Math.round(1000 * (performance.now() - startedMs)) / 1000
    Object.assign(report, {ranOn: 'workers', rowsIn: recordCount, rowsOut: recordCount, ms})
    return {
      ...projected,
      async *map(map, parameters, wanted) {
        const plain = wanted === carry ? early : carryBefore(wanted)
        if (plain !== false) return yield* projected.map(map, parameters, plain)
        const cells = new CarriedRecords(after.carried().read(wanted ?? {}))
        try {
          for await (const block of projected.map(map, parameters)) {
            yield {...block, carried: await cells.take(block.rowCount + block.dropped.length)}
          }
        } finally {
          cells.close()
        }
      },
    }
  }
}
