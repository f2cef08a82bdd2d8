// --explain: the steps and where each would run. It opens the heads of the tables, to check the steps, and reads no more.
import type {FleetOptions} from '../../core/fleet.ts'
import {Run, type RunOptions} from '../../core/run.ts'
import {type Step, type StepReport, stepText} from '../../core/steps.ts'
import type {FormatOptions, Input} from '../../core/table.ts'
import {displayName, printableLine} from '../../core/terminal-text.ts'
import {allNames, quotedNames} from '../columns.ts'
import {openSource} from '../open.ts'
import {relationalSteps} from '../stepped.ts'
import {needsAllRows, rehearse} from './builder.ts'
import {chainOf, schemaOf} from './chain.ts'
import {sourceOrigin} from './origin.ts'
import {Session} from './session.ts'

export interface Explanation {
  inputs: string[]
  /** Who reads the input. */
  readOn: string
  steps: Pick<StepReport, 'step' | 'ranOn'>[]
  /** Those that leave the steps, where that is known before any row is read. */
  columns?: string[]
}

const isFitted = (step: Step): boolean => 'pca' in step || 'apply' in step

/** For steps that cannot be checked here. */
function placesOf(steps: readonly Step[], readOn: string): Explanation['steps'] {
  let place = readOn
  return steps.map((step) => {
    if (isFitted(step)) return {step: stepText(step), ranOn: 'pca' in step ? 'workers, on GPU or CPU' : place}
    const before = place
    if (needsAllRows(relationalSteps([step])[0])) place = 'combiner'
    const mayMerge = before === 'workers' && ('groupBy' in step || 'aggregate' in step)
    return {step: stepText(step), ranOn: mayMerge ? 'workers where it merges, then combiner' : place}
  })
}

export async function explainSteps(
  input: Input,
  options: FormatOptions & RunOptions & Pick<FleetOptions, 'data' | 'hosts' | 'slurm' | 'workers'>,
): Promise<Explanation> {
  const {steps = [], hosts, slurm, workers, data = slurm === undefined ? 'local' : 'shared'} = options
  const readOn = data !== 'local' || (hosts ?? slurm ?? workers) === undefined ? 'workers' : 'combiner'
  if (data === 'hosts') return {inputs: [input].flat().map(String), readOn, steps: placesOf(steps, readOn)}
  const run = new Run(options)
  const source = await openSource(input, options, run, {reads: 'once', threads: 1})
  const session = new Session({}, run)
  try {
    const count = steps.some(isFitted) ? steps.findIndex(isFitted) : steps.length
    const start = chainOf(session, sourceOrigin(source, run, readOn))
    const {chain, run: rehearsal} = await rehearse(start, relationalSteps(steps.slice(0, count)))
    return {
      inputs: source.paths,
      readOn,
      steps: [
        ...rehearsal.steps.map(({step, ranOn}) => ({step, ranOn})),
        ...placesOf(steps.slice(count), chain.origin.ranOn),
      ],
      columns:
        count === steps.length
          ? allNames(
              schemaOf(
                chain,
                chain.columns.filter(({vector}) => !vector),
              ),
            )
          : undefined,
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
  const last = `${''.padEnd(width)}  ${command}${columns ? `, on ${printableLine(quotedNames(columns))}` : ''}`
  return `${[...lines, last].join(`\n${''.padEnd(width)}    ↓\n`)}\n`
}
