import {ALL_KERNELS} from '../../src/algorithms/index.ts'
import * as backends from '../../src/backends/open.ts'
import {measureSpeed} from '../../src/entries/speed.ts'
import {WorkerService} from '../../src/worker/service.ts'

export const openBackend = (options) => backends.openBackend(ALL_KERNELS, options)

/** A worker in this process, equipped as one in a process of its own. */
export const workerService = (open = openBackend) => new WorkerService({openBackend: open, measureSpeed})
