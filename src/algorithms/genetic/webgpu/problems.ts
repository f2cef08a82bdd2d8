// Each kind of objective as the breeding kernel needs it.
import knapsackWgsl from '../../../../shaders/genetic/problems/knapsack.wgsl'
import textWgsl from '../../../../shaders/genetic/problems/text.wgsl'
import tourWgsl from '../../../../shaders/genetic/problems/tour.wgsl'
import type {Constants} from '../../../backends/webgpu/wgsl.ts'
import {userFault} from '../../../primitives/user-code/module.ts'
import type {UserWgsl} from '../../../primitives/user-code/wgsl.ts'
import type {Setup} from '../kernel.ts'
import {packedTarget} from '../problems/text-fitness.ts'
import {LONGEST_STRETCH, SHIFT_BUDGET, startsGreedily, tourTables} from '../problems/tour-fitness.ts'
import type {ProblemData} from '../problems/user-fitness.ts'

export interface DeviceProblem {
  /** One of these two declares `fitness`. */
  wgsl?: string
  userWgsl?: UserWgsl
  improves?: boolean
  constants?: Constants
  data: ProblemData
  /** Whether neighbouring invocations read `data` at different places. */
  isScattered?: boolean
  /** Beyond the marks. */
  scratchWordCount?: number
}

const twoWords = (values: ArrayLike<number>): Uint32Array =>
  new Uint32Array(BigUint64Array.from(Array.from(values, BigInt)).buffer)

export function deviceProblem({objective, genome, isWide}: Setup): DeviceProblem {
  switch (objective.kind) {
    case 'text':
      return {wgsl: textWgsl, data: {wanted: packedTarget(objective, genome)}}
    case 'knapsack': {
      const {values, unit, weights, capacity} = objective
      const wholes = isWide ? twoWords(values) : Uint32Array.from(values)
      const data = {values: wholes, unit, weights: twoWords(weights), capacity: twoWords([capacity])}
      return {wgsl: knapsackWgsl, improves: true, constants: {HEAD_COUNT: objective.headCount}, data, isScattered: true}
    }
    case 'tour': {
      const {count} = objective.cities
      const {legs, neighbours, neighbourCount} = tourTables(objective)
      // WGSL has no empty array, and a lone city has no neighbour.
      const data = {legs, neighbours: count > 1 ? neighbours : Int32Array.of(0), unit: objective.unit}
      const constants = {
        NEIGHBOUR_COUNT: neighbourCount,
        STARTS_GREEDILY: startsGreedily(count),
        LONGEST_STRETCH,
        SHIFT_BUDGET,
        UNIT_SHIFT: Math.max(0, -Math.log2(objective.unit)),
      }
      return {wgsl: tourWgsl, improves: true, constants, data, isScattered: true, scratchWordCount: count}
    }
    case 'user': {
      if (objective.wgsl) return {userWgsl: objective.wgsl, data: objective.data}
      const cure = 'Add `wgsl` to the file, or run with --backend cpu.'
      throw userFault(objective.module.file, undefined, 'it has no WGSL fitness for the webgpu backend.', cure)
    }
  }
}
