// Which cells each stage must be given, so that nothing is parsed, or handed to DuckDB, that nobody uses.
import type {SqlStage, Stage, Staging} from '../../core/stages.ts'
import type {LoadPlan} from '../../core/table.ts'
import {exactNumberField} from '../exact.ts'

/** Positions of columns, by the form that they are wanted in. */
export interface Need {
  numbers: number[]
  texts: number[]
  /** As cells of CSV. */
  carry: number[]
}

const distinct = (...lists: number[][]): number[] => [...new Set(lists.flat())]

function needOfPlan({fields, carry = []}: LoadPlan): Need {
  const columnsOf = (wanted: string): number[] => fields.flatMap(({kind, column}) => (kind === wanted ? column : []))
  return {numbers: columnsOf('number'), texts: columnsOf('text'), carry}
}

/** Whether anything needs a column that the stage makes. */
export const isWanted = (origins: readonly number[], {numbers, texts, carry}: Need): boolean =>
  [numbers, texts, carry].some((columns) => columns.some((at) => origins[at] < 0))

/** Whether its queries would change nothing. Its numbers are read even so, since a bad one may have its row skipped. */
export const isIdle = ({layers, spooling, origins}: SqlStage, after: Need): boolean =>
  !spooling && layers.every(({does}) => does === 'make' || does === 'lookup') && !isWanted(origins, after)

function needBefore(stage: Stage, after: Need): Need {
  const passed = (columns: number[]): number[] => columns.map((at) => stage.origins[at]).filter((at) => at >= 0)
  const own =
    stage.kind === 'compute'
      ? needOfPlan(isWanted(stage.origins, after) ? stage.step.plan : {fields: []})
      : {
          numbers: stage.inputs.flatMap(({column, isNumber}) => (isNumber ? column : [])),
          texts: stage.inputs.flatMap(({column, isNumber}) => (isNumber || isIdle(stage, after) ? [] : column)),
        }
  return {
    numbers: distinct(passed(after.numbers), own.numbers),
    texts: distinct(passed(after.texts), own.texts),
    carry: distinct(passed(after.carry)),
  }
}

/** What is needed before each stage, and then after the last. */
export function needsOf({stages}: Staging, plan: LoadPlan): Need[] {
  const needs = [needOfPlan(plan)]
  for (const stage of stages.toReversed()) needs.unshift(needBefore(stage, needs[0]))
  return needs
}

/** The read of the files themselves. Text is carried, since the scanner copies cells far faster than it makes strings. */
export const rawPlanOf = ({numbers, texts, carry}: Need, {respells, carriesTypes}: LoadPlan): LoadPlan => ({
  fields: numbers.map(exactNumberField),
  carry: distinct(carry, texts),
  respells,
  carriesTypes,
})

/** Whether the stages must know which row of the whole input each is. */
export const needsRowNumbers = ({stages}: Staging): boolean =>
  stages.some((stage) => stage.kind === 'sql' && stage.draws.length > 0)
