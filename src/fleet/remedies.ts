// Some faults of a device are cured by another worker in the first one's place. The fleet treats the first as lost, and
// its successor takes over its blocks or units as any other worker would.
import {type BackendOptions, DEFAULT_STATE_BYTES_PER_ROW, type ShardShape} from '../core/backend.ts'
import type {GpumineError} from '../core/errors.ts'
import type {Notice} from '../core/run.ts'

export interface Remedy {
  /** They overrule the options that the successor is given. */
  overrides: Partial<BackendOptions>
  /** A driver that has lost a device may be of no more use to its process. */
  needsProcess: boolean
  reopenCount: number
  warning?: Notice
}

/** What is known of a worker when its device fails. */
export interface Patient {
  /** The one by which it came to be. */
  remedy?: Remedy
  shapes: ShardShape[]
  isInKernel: boolean
  hasFinishedKernel: boolean
  /** Whether other workers can take its rows, so that a card that may be broken is best left alone. */
  hasStandIn: boolean
}

const MAX_REOPEN_COUNT = 8
/** With this little, nearly all rows are streamed. */
const LEAST_GPU_MEMORY_BYTES = 16 * 2 ** 20

const bytesOf = ({width, expectedRowCount, stateBytesPerRow = DEFAULT_STATE_BYTES_PER_ROW}: ShardShape): number =>
  expectedRowCount * (4 * width + stateBytesPerRow)

export function remedyFor({code, message}: GpumineError, patient: Patient): Remedy | undefined {
  const {overrides: earlier, needsProcess = false, reopenCount = 0} = patient.remedy ?? {}
  // The CPU would give other bytes from here on.
  const same = {overrides: {...earlier, backend: 'webgpu'} as const, needsProcess, reopenCount}
  if (code === 'unchecked-device') return {...same, overrides: {...same.overrides, checksIndices: true}}
  if (code === 'device-lost') {
    const isHopeless = reopenCount >= MAX_REOPEN_COUNT || (reopenCount > 0 && !patient.hasFinishedKernel)
    if (patient.hasStandIn || isHopeless) return undefined
    const warning = {code: 'device-reopened', message: `${message} Opening it again.`}
    return {...same, needsProcess: true, reopenCount: reopenCount + 1, warning}
  }
  const heldBytes = earlier?.gpuMemoryBytes ?? patient.shapes.reduce((sum, shape) => sum + bytesOf(shape), 0)
  if (code !== 'out-of-memory' || !patient.isInKernel || heldBytes <= LEAST_GPU_MEMORY_BYTES) return undefined
  const halved = earlier?.gpuMemoryBytes === undefined ? Math.floor(heldBytes / 2) : 0
  const warning = {
    code: 'gpu-memory-short',
    message:
      'The GPU ran out of memory, so the rows are read again and more of them are streamed. --gpu-memory spares that.',
  }
  return {...same, overrides: {...same.overrides, gpuMemoryBytes: Math.max(halved, LEAST_GPU_MEMORY_BYTES)}, warning}
}
