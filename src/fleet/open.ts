import {GpumineError} from '../errors.ts'
import type {Run} from '../run.ts'
import type {Fleet, FleetOptions} from './types.ts'

export async function openFleet(_options: FleetOptions, _run: Run): Promise<Fleet> {
  throw new GpumineError('This build has no launcher.')
}
