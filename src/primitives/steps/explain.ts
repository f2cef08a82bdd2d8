// --explain: the steps and where each would run. It opens the heads of the tables, to check the steps, and reads no more.
import type {FleetOptions, Table} from '../../core/fleet.ts'
import {Run, type RunOptions} from '../../core/run.ts'
import {type Step, type StepReport, stepText} from '../../core/steps.ts'
import type {FormatOptions, Input} from '../../core/table.ts'
import {displayName, printableLine} from '../../core/terminal-text.ts'
import {namesAt, quotedNames, wholeColumns} from '../../table/columns.ts'
import {openSource} from '../../table/open.ts'
import {needsAllRows} from '../../table/steps/builder.ts'
import {chainOf} from '../../table/steps/chain.ts'
import {sourceOrigin} from '../../table/steps/origin.ts'
import {outlineOf} from '../../table/steps/outline.ts'
import {Session} from '../../table/steps/session.ts'
import {modelsOf} from './open.ts'
import {listCheckOf, type Roles} from './roles.ts'
import {isRelational, Stepper} from './stepper.ts'

export interface Explanation {
  inputs: string[]
  /** Who reads the input. */
  readOn: string
  steps: Pick<StepReport, 'step' | 'ranOn'>[]
  /** Those that leave the steps, where that is known before any row is read. */
  columns?: string[]
}

/** For steps that cannot be checked here. */
function placesOf(steps: readonly Step[], readOn: string): Explanation['steps'] {
  let place = readOn
  return steps.map((step) => {
    const before = place
    if (isRelational(step) && needsAllRows(step)) place = 'combiner'
    const mayMerge = before === 'workers' && ('groupBy' in step || 'aggregate' in step)
    return {step: stepText(step), ranOn: mayMerge ? 'workers where it merges, then combiner' : place}
  })
}

const withDevices = (steps: Explanation['steps']): Explanation['steps'] =>
  steps.map(({step, ranOn}) => ({step, ranOn: step.startsWith('--pca') ? 'workers, on GPU or CPU' : ranOn}))

/** With `hasModel`, the command's model may add steps of its own, so the columns are not known for sure. */
export async function explainSteps(
  input: Input,
  options: FormatOptions & RunOptions & Roles & Pick<FleetOptions, 'data' | 'hosts' | 'slurm' | 'workers'>,
  {hasLabel, hasModel}: {hasLabel: boolean; hasModel: boolean},
): Promise<Explanation> {
  const {steps = [], hosts, slurm, workers, data = slurm === undefined ? 'local' : 'shared'} = options
  const readOn = data !== 'local' || (hosts ?? slurm ?? workers) === undefined ? 'workers' : 'combiner'
  if (data === 'hosts') return {inputs: [input].flat().map(String), readOn, steps: withDevices(placesOf(steps, readOn))}
  const [run, rehearsal] = [new Run(options), new Run()]
  const models = await modelsOf(options, run)
  const source = await openSource(input, options, run, {reads: 'once', threads: 1})
  const session = new Session({}, run)
  try {
    const outline = outlineOf({...chainOf(session, sourceOrigin(source, run, readOn)), isGuessed: hasModel}, rehearsal)
    const stepper = new Stepper({table: outline as Table, options, models, use: {hasLabel}}, run).rehearsal(outline)
    const count = await stepper.take(steps)
    const {schema, isGuessed} = stepper.table
    if (!isGuessed) listCheckOf(options)?.(stepper)
    const place = rehearsal.steps.some(({ranOn}) => ranOn.endsWith('combiner')) ? 'combiner' : readOn
    return {
      inputs: source.paths,
      readOn,
      steps: withDevices([...rehearsal.steps, ...placesOf(steps.slice(count), place)]),
      columns: count === steps.length ? namesAt(schema, wholeColumns(schema)) : undefined,
    }
  } finally {
    await Promise.all([source.close(), session.close()])
  }
}

/** `command` takes the rows at the end. */
export function explanationText({inputs, readOn, steps, columns}: Explanation, command: string): string {
  const files = inputs.length > 3 ? `${inputs[0]} and ${inputs.length - 1} more` : inputs.map(displayName).join(', ')
  const nodes = [{step: `read ${files || "each host's files"}`, ranOn: readOn}, ...steps]
  const width = Math.max(...nodes.map(({ranOn}) => ranOn.length))
  const lines = nodes.map(({step, ranOn}) => `${ranOn.padEnd(width)}  ${printableLine(step)}`)
  const last = `${''.padEnd(width)}  ${command}${columns ? `, given the columns ${printableLine(quotedNames(columns))}` : ''}`
  return `${[...lines, last].join(`\n${''.padEnd(width)}    ↓\n`)}\n`
}
