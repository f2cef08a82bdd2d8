import {ALL_KERNELS} from '../algorithms/index.ts'
import {UserError} from '../core/errors.ts'
import type {FleetOptions} from '../core/fleet.ts'
import {COLUMN, COLUMNS, INPUT, oneOf, SWITCH} from '../core/option-kinds.ts'
import {publicFunction} from '../core/public-function.ts'
import type {Input} from '../core/table.ts'
import * as workers from '../fleet/open.ts'
import {COLUMN_OPTIONS, FLEET_OPTIONS, FORMAT_OPTIONS, RUN_OPTIONS} from '../primitives/shared-options.ts'
import {type LibraryDataset, type LibraryLoadOptions, loadDataset} from './dataset.ts'

/** Workers that stay up between jobs. */
export interface LibraryFleet {
  /** Reads a table onto the workers, where it stays until it is released. The first call starts the workers. */
  load(input: Input, options?: LibraryLoadOptions): Promise<LibraryDataset>
  /** Ends the workers, which would otherwise keep the process alive. It never fails, and may be called twice. */
  close(): Promise<void>
}

export interface OpenFleetOptions extends FleetOptions {
  /** Aborts every call that is under way, and closes the fleet. */
  signal?: AbortSignal
}

const LOAD_OPTIONS = {
  ...RUN_OPTIONS,
  ...FORMAT_OPTIONS,
  ...COLUMN_OPTIONS,
  label: COLUMN,
  categorical: COLUMNS,
  multinomial: COLUMNS,
  regress: SWITCH,
  weights: COLUMN,
  missing: oneOf(['keep', 'drop', 'error']),
}

async function open(options: OpenFleetOptions = {}): Promise<LibraryFleet> {
  const {signal} = options
  signal?.throwIfAborted()
  const fleet = await workers.openFleet(ALL_KERNELS, options)
  const closing = new AbortController()
  const close = (): Promise<void> => {
    signal?.removeEventListener('abort', onAbort)
    closing.abort(signal?.reason ?? new UserError('The fleet is closed.', {code: 'fleet-closed'}))
    return fleet.close()
  }
  const onAbort = (): void => void close()
  signal?.addEventListener('abort', onAbort)
  if (signal?.aborted) await close()
  const load: LibraryFleet['load'] = (input, loading = {}) => loadDataset(fleet, closing.signal, input, loading)
  return {load: publicFunction('load', load, {arguments: {input: INPUT}, options: LOAD_OPTIONS}), close}
}

/** Checks the options. The workers start at the first load. */
export const openFleet: (options?: OpenFleetOptions) => Promise<LibraryFleet> = publicFunction('openFleet', open, {
  options: FLEET_OPTIONS,
})
