// A source behind its steps, for the commands that read on this machine alone.
import {refuseFlag} from '../core/errors.ts'
import type {Run} from '../core/run.ts'
import {type RelationalStep, type Step, stepText} from '../core/steps.ts'
import type {FormatOptions, Input} from '../core/table.ts'
import type {Source, SourceOptions} from '../formats/source.ts'
import {openSource} from './open.ts'

/** A layer that has a fleet takes the others out first. */
const relationalSteps = (steps: readonly Step[] = []): RelationalStep[] =>
  steps.map((step) =>
    'pca' in step || 'apply' in step
      ? refuseFlag(
          `${stepText(step)} does not run in this command.`,
          'Run it with gpumine transform, and pipe the table in.',
        )
      : step,
  )

/** --one-hot reads the rows once for its values. */
export const readsFor = (steps: readonly Step[], reads: SourceOptions['reads']): SourceOptions['reads'] =>
  steps.some((step) => 'oneHot' in step && !step.values) ? 'many' : reads

export async function openSteppedSource(
  input: Input,
  options: FormatOptions & {seed?: number},
  run: Run,
  {reads, threads}: SourceOptions,
): Promise<Source> {
  const steps = relationalSteps(options.steps)
  const source = await openSource(input, options, run, {
    reads: readsFor(steps, reads),
    threads,
    expectsSteps: steps.length > 0,
  })
  if (steps.length === 0) return source
  return (await import('./steps/source.ts')).sourceBehind(source, steps, {...options, threads}, run)
}
