// Takes a table through steps of every kind. The fleet runs the relational ones, and is handed the others as kernels.
import type {Outline, Table} from '../../core/fleet.ts'
import {Run} from '../../core/run.ts'
import type {DoneStep, TableStep} from '../../core/stages.ts'
import {type RelationalStep, readsRows, type Step, stepText} from '../../core/steps.ts'
import {unrepeated} from '../../formats/writing/names.ts'
import {allNames, listItems, wholeColumns} from '../../table/columns.ts'
import {matchColumns, namedAsTrained, type TrainedLayout} from '../../table/find-columns.ts'
import {chooseLabel} from '../classifiers/label.ts'
import {type Applicable, applying} from './apply-step.ts'
import {arranging, type Kept, keptAsNamed} from './kernel-call.ts'
import {PcaFit, replayedPca} from './pca-step.ts'
import {chooseSteps, matchSteps, type SteppedModel, sourceLayoutOf} from './replay.ts'
import {type ColumnUse, divideColumns, type Roles} from './roles.ts'
import {type Remembered, rememberedOf, type StoredStep} from './stored.ts'
import {asTrained, typesOf} from './stored-types.ts'

export const isRelational = (step: Step): step is RelationalStep => !('pca' in step || 'apply' in step)

export const regroups = (step: Step | TableStep): boolean => 'groupBy' in step || 'aggregate' in step || 'sql' in step

const isForgetting = (step: TableStep): boolean =>
  'sort' in step || 'limit' in step || 'join' in step || ('compute' in step && step.text.startsWith('--apply'))

function leadingRelational(steps: readonly Step[]): RelationalStep[] {
  const end = steps.findIndex((step) => !isRelational(step))
  return steps.slice(0, end < 0 ? undefined : end) as RelationalStep[]
}

export interface Start<Options> {
  table: Table
  options: Options
  /** The models of the --apply steps. */
  models: Map<Step, Applicable>
  use: ColumnUse
}

export class Stepper<Options extends Roles> {
  table: Table
  /** The flags that name columns, as they apply to `table`. */
  options: Options
  /** By step of the table: as it was given. Undefined for those that an applied model takes on the side. */
  private readonly given: (TableStep | undefined)[] = []
  private readonly fits = new Map<unknown, PcaFit>()
  private readonly start: Start<Options>
  private readonly run: Run
  private isRehearsal = false

  constructor(start: Start<Options>, run: Run) {
    this.table = start.table
    this.options = start.options
    this.start = start
    this.run = run
  }

  /** A twin that takes `outline` through steps. It reads no row, and stops at a step that needs columns as yet unknown. */
  rehearsal(outline: Outline): Stepper<Options> {
    // Only a fit would ask for more than an outline has.
    const twin = new Stepper({...this.start, table: outline as Table, options: this.options}, new Run())
    twin.given.push(...this.given)
    twin.isRehearsal = true
    return twin
  }

  /** Gives the number of steps taken. `check` is shown their outline before rows are read, to find the job's own mistakes. */
  async take(steps: readonly Step[], check?: (twin: Stepper<Options>) => void): Promise<number> {
    for (let at = 0; at < steps.length; ) {
      const relational = leadingRelational(steps.slice(at))
      const step = steps[at]
      if (relational.length === 0 && this.table.isGuessed) return at
      const firstReading = relational.findIndex(readsRows)
      const mayFailLate = check !== undefined || this.fits.size > 0 || at + firstReading < steps.length - 1
      if (firstReading >= 0 && mayFailLate && !this.isRehearsal) {
        const twin = this.rehearsal(await this.table.outline())
        await twin.take(steps.slice(at))
        if (!twin.table.isGuessed) check?.(twin)
      }
      at += relational.length || 1
      if (relational.length > 0) await this.add(relational)
      else if ('pca' in step) await this.addPca(step.pca, at === steps.length)
      else await this.addModel(step, steps.slice(at))
    }
    if (this.fits.size > 0) check?.(this)
    return steps.length
  }

  /** The model's steps that `wanted` needs, and `later` among them: the user's, from the first that repeats one of those. */
  async replay(model: SteppedModel, source: TrainedLayout, wanted: string[], later: readonly Step[]): Promise<void> {
    const {steps: stored = []} = model
    const repeats = matchSteps(later, stored).map((place): StoredStep | undefined => stored[place])
    const {steps, sources} = chooseSteps(model, {...this.situation(source), wanted, repeated: repeats}, this.run)
    await this.arrangeAsTrained(source, sources, steps, repeats.includes(undefined))
    for (const [at, step] of later.entries()) {
      const repeat = repeats[at]
      await (repeat ? this.addStored(steps.splice(0, steps.indexOf(repeat) + 1)) : this.take([step]))
    }
    await this.addStored(steps)
  }

  /** The table, ready to be read. Where the job `loadsFirst`, a last --pca is left to that load. */
  async finish(loadsFirst: boolean): Promise<Table> {
    const last = loadsFirst ? this.fits.get(this.given.at(-1)) : undefined
    await this.fit(last)
    return last?.fitWhenLoaded(this.table, this.run.steps[this.run.steps.length - 1]) ?? this.table
  }

  /** Complete once the rows are loaded. */
  remembered(): Remembered {
    return rememberedOf(this.table.steps, (done, at) => {
      const {step, reads, makes} = done
      const given = this.given[at]
      if ('derive' in step) return {derive: step.derive, reads, types: typesOf(done), makes}
      if (!('oneHot' in step && given && 'oneHot' in given)) return this.fits.get(given)?.stored
      return {
        oneHot: [given.oneHot].flat().join(),
        reads,
        types: typesOf(done),
        makes,
        values: step.values as string[][],
      }
    })
  }

  /** A model that lacks a step which replaced a column would take the raw column for the new one, and say nothing. */
  warnOfForgotten(): void {
    const steps = this.ownSteps
    const last = steps.findLastIndex(({step}) => isForgetting(step))
    const start = steps.findLastIndex(({step}) => regroups(step))
    for (const {step, before, makes} of steps.slice(start + 1, Math.max(0, last))) {
      if (!('derive' in step) || !allNames(before).includes(makes[0])) continue
      const cure = 'Give it again to predict, or move it behind --sort, --limit, --join and --apply.'
      this.run.warn('step-not-stored', `The model will not remember ${stepText(step)}. ${cure}`)
    }
  }

  private get ownSteps(): DoneStep[] {
    return this.table.steps.filter((_, at) => this.given[at])
  }

  private async fit(except?: PcaFit): Promise<void> {
    for (const fit of this.fits.values()) if (fit !== except) await fit.fit()
  }

  private async add(steps: TableStep[]): Promise<void> {
    if (steps.some(readsRows) && !this.isRehearsal) await this.fit()
    this.table = await this.table.withSteps(steps)
    this.given.push(...steps)
  }

  /** A new last column must not become the label. */
  private pinLabel(): void {
    const {options, table, run} = this
    const {isClassifier, hasLabel = isClassifier} = this.start.use
    if (!hasLabel || options.label !== undefined) return
    const {label} = chooseLabel(table.schema, options, {regress: options.regress}, run)
    this.options = {...options, label: table.schema.columns[label].name}
  }

  private async addPca(count: number, isLast: boolean): Promise<void> {
    this.pinLabel()
    const {table, options, run} = this
    const division = divideColumns(table.schema, options, isLast, run)
    const {standardize = false} = options
    const missing = options.missing === 'drop' ? 'drop' : 'error'
    const fit = new PcaFit(table, {count, features: division.features, standardize, missing}, run)
    await this.add([fit.step])
    this.fits.set(fit.step, fit)
    this.options = division.optionsAfter(fit.makes, this.start.use)
  }

  private situation(source: TrainedLayout): {names: string[]; derived: string[]} {
    return {
      names: allNames(namedAsTrained(this.table.schema, source)),
      derived: this.ownSteps.flatMap(({step, makes}) => ('derive' in step ? makes : [])),
    }
  }

  /** A model's expressions know columns by training's names and types. With `mayLack`, a later step can still add those. */
  private async arrangeAsTrained(
    source: TrainedLayout,
    wanted: string[],
    steps: StoredStep[],
    mayLack: boolean,
  ): Promise<void> {
    const {schema} = this.table
    const columns = namedAsTrained(schema, source).columns.map(({name}) => ({name, isAdded: true}))
    try {
      for (const [at, column] of matchColumns(wanted, source, schema).entries())
        columns[column] = {name: wanted[at], isAdded: false}
    } catch (error) {
      if (!mayLack) throw error
    }
    const keeps = asTrained(
      unrepeated(columns).map((name, column) => ({column, name})),
      schema,
      steps,
    )
    const isChanged = ({column, name, as}: Kept[number]): boolean =>
      as !== undefined || name !== schema.columns[column].name
    if (!keeps.some(isChanged)) return
    await this.add([
      arranging(keeps.filter((kept) => isChanged(kept) || schema.columns[kept.column].placeOf === undefined)),
    ])
  }

  private async addStored(steps: StoredStep[]): Promise<void> {
    const batch: TableStep[] = []
    for (const step of steps) {
      if ('derive' in step) batch.push({derive: step.derive})
      else if ('oneHot' in step) batch.push({oneHot: step.reads, values: step.values})
      else {
        await this.add(batch.splice(0))
        const {schema} = this.table
        const features = matchColumns(step.reads, {inputColumns: step.reads}, {...schema, hasHeader: true})
        batch.push(replayedPca(step, schema, features, listItems(this.options.keep ?? [], allNames(schema))))
      }
    }
    await this.add(batch)
  }

  private async addModel(step: Step, later: readonly Step[]): Promise<void> {
    if (!later.some(isRelational)) this.pinLabel()
    const applicable = this.start.models.get(step) as Applicable
    const {model, features, classes} = applicable
    const before = this.table.schema
    let keeps = keptAsNamed(before)
    if (model.steps) {
      // The model's own steps work on copies, so that the table gains its one column and nothing else changes.
      const source = sourceLayoutOf(model, features)
      const given = this.given.filter((own): own is RelationalStep => own !== undefined && !('compute' in own))
      const done = matchSteps(given, model.steps).map((place) => model.steps?.[place])
      const {steps, sources} = chooseSteps(model, {...this.situation(source), wanted: features, done}, this.run)
      const copies = matchColumns(sources, source, before).map((column, at) => ({column, name: sources[at]}))
      const start = this.given.length
      const asideName = (column: number): string => `(column ${column + 1})`
      await this.add([
        arranging([
          ...wholeColumns(before).map((column) => ({column, name: asideName(column)})),
          ...asTrained(copies, before, steps),
        ]),
      ])
      await this.addStored(steps)
      this.given.fill(undefined, start)
      const names = allNames(this.table.schema)
      keeps = keeps.map((kept) => ({...kept, column: names.indexOf(asideName(kept.column))}))
    }
    const computing = applying(applicable, stepText(step), this.table.schema, keeps)
    await this.add([computing])
    if (!this.start.use.isClassifier || !classes) return
    const categorical = [...listItems(this.options.categorical ?? [], allNames(before)), computing.adds[0].name]
    this.options = {...this.options, categorical}
  }
}
