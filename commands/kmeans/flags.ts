import {Flags, type Interfaces} from '@oclif/core'
import type {AssignmentOptions} from '../../src/algorithms/kmeans/assignments.ts'
import {carryFlags} from '../shared/table-flags.ts'

/** What goes beside each row's cluster. */
export const assignmentFlags = {
  distance: Flags.boolean({helpGroup: 'OUTPUT', summary: "Add each row's distance from its centroid."}),
  ...carryFlags,
}

export function assignmentOptions({
  distance,
  append,
  keep,
  'guard-formulas': guardFormulas,
}: Interfaces.InferredFlags<typeof assignmentFlags>): AssignmentOptions {
  return {distance, append, keep, guardFormulas}
}
