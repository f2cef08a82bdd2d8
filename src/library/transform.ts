import {ALL_KERNELS} from '../algorithms/index.ts'
import type {Input} from '../core/table.ts'
import {withFleet} from '../fleet/job.ts'
import {type TransformOptions, type TransformReport, transformOn} from '../primitives/steps/transform.ts'

export const transform = (input: Input, options: TransformOptions): Promise<TransformReport> =>
  withFleet(ALL_KERNELS, options, (fleet, run) => transformOn(fleet, run, input, options))
