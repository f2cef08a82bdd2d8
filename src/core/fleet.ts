// The fleet as algorithms see it. One worker in this process and a thousand under Slurm answer the same calls.

import type {BackendChoice, BackendName} from './backend.ts'
import type {Pass, RowMap, UnitParameters, WarmUp} from './pass.ts'
import type {Run} from './run.ts'
import type {DoneStep, TableStep} from './stages.ts'
import type {CarriedCells, FormatOptions, Input, LoadPlan, Schema, SlotSummary} from './table.ts'

export const DATA_MODES = ['local', 'shared', 'hosts'] as const
export type DataMode = (typeof DATA_MODES)[number]

export interface FleetOptions {
  /** The path of a hosts file. */
  hosts?: string
  /** Go on without the hosts that are out of reach at the start. */
  skipUnreachable?: boolean
  /** Trust, and remember, the key of a host that known_hosts does not list. A changed key is never accepted. */
  acceptNewHostKeys?: boolean
  workers?: number
  /** How many cards to take here, on each host or in each Slurm task, with one worker for each. 1 by default. */
  gpus?: number | 'all'
  /** How many Slurm tasks to run, with a GPU each. */
  slurm?: number
  /** Further arguments for srun. */
  slurmArgs?: readonly string[]
  /** `HOST[:PORT]`: where Slurm's tasks dial back. */
  listen?: string
  queueTimeoutMs?: number
  /** Where hosts keep their copy of the worker. Under Slurm, a folder that every node shares with this machine. */
  workDir?: string
  data?: DataMode
  backend?: BackendChoice
  requireGpu?: boolean
  threads?: number
  gpuMemoryBytes?: number
  /** Open devices with the index checks that a user's WGSL needs. Without it, such WGSL has the rows loaded again. */
  checksIndices?: boolean
  hostTimeoutMs?: number
}

export interface WorkerReport {
  host: string
  backend: BackendName
  device: string
  /** The index of its NVIDIA card, as nvidia-smi counts. */
  card?: number | null
  rows: number
}

/** How long a worker was waited for: to open its device, to take rows, and to run kernels. */
export interface BusyTimes {
  deviceMs: number
  loadMs: number
  computeMs: number
}

export interface FleetReport {
  workers: WorkerReport[]
  workerTimings: ({host: string} & BusyTimes)[]
  lostHosts: string[]
  reproducible: boolean
}

export interface InputReport {
  host: string
  path: string
  firstRow: number
  rows: number
}

/** What was read. `rowCount` leaves out the dropped records. */
export interface Extent {
  rowCount: number
  droppedCount: number
  inputs: InputReport[]
}

export interface MappedBlock<Output> {
  rowCount: number
  /** As in `Block`. */
  dropped: Uint32Array
  carried?: CarriedCells
  /** Absent when the block has no rows. */
  output?: Output
}

/** Which cells output by row copies through, and in what spelling. */
export type Carry = Pick<LoadPlan, 'carry' | 'respells' | 'carriesTypes'>

/** Rows that lie on the workers. */
export interface Dataset extends Extent {
  /** The plan that was followed: a narrowing that cost a cell digits has been replaced. */
  plan: LoadPlan
  /** In the input's order. Blocks with no rows are left out. Ids rise, with gaps, and stay below 2^31. */
  blocks: {id: number; firstRow: number; rowCount: number}[]
  summaries: SlotSummary[]
  /** Of the stored rows and their order, whatever the fleet and the blocks. Present if `load` was asked for it. */
  fingerprint?: string
  /** After a host is lost, the others run the pass again with the same parameters. */
  pass<Parameters, Result>(pass: Pass<Parameters, Result>, parameters: Parameters): Promise<Result>
  /** In the input's order, with back-pressure. With `carry`, the table is read again for those columns' cells. */
  map<Parameters, Output>(
    map: RowMap<Parameters, Output>,
    parameters: Parameters,
    carry?: Carry,
  ): AsyncIterable<MappedBlock<Output>>
  /** Frees the workers' memory. */
  release(): Promise<void>
}

export interface MappedStream<Output> extends AsyncIterable<MappedBlock<Output>> {
  /** Complete once the stream has ended. */
  extent: Extent
}

/** A rough count of arithmetic steps, from which a plain run decides whether a device would pay for itself. */
export interface Cost {
  operationsPerRow: number
  /** What kernels keep for each loaded row between passes, so that memory is budgeted. 16 by default. */
  stateBytesPerRow?: number
  /** Where partials are large: the loaded rows that pay for one more thread's. */
  leastRowsPerThread?: number
  /** The slots of a view that will be taken of the rows. Its memory is had with theirs. */
  viewWidth?: number
  warmUps?: WarmUp[]
  /** For a stream: the numbers that its map gives for each row. Blocks shrink as it grows, so that memory stays bounded. */
  resultCellCount?: number
  /** For a stream whose map is work in f64 or on text: it runs on each worker's CPU threads, whatever the backend. */
  onCpu?: boolean
}

export interface LoadOptions {
  /** Costs about a nanosecond a cell. */
  fingerprint?: boolean
  /** What `map` will be asked to carry. That read then starts now, on the same threads, and waits a few blocks in. */
  carry?: Carry
}

/** A table's columns without its rows. Steps are checked on it, and none runs. */
export interface Outline {
  schema: Schema
  /** What its rows have been through. */
  steps: DoneStep[]
  /** Only the rows can show all its columns, as after --one-hot. */
  isGuessed?: boolean
  withSteps(steps: readonly TableStep[]): Promise<Outline>
}

/** An input whose head has been read, wherever it lies. */
export interface Table extends Outline {
  outline(): Promise<Outline>
  /** This table behind more steps. Those that need all the rows run now. Closing either table closes both. */
  withSteps(steps: readonly TableStep[]): Promise<Table>
  /** For one read of cells alone, which needs no backend. `extent` is complete once that has ended. */
  carried(): {extent: Extent; read(this: void, carry: Carry): AsyncIterable<MappedBlock<never>>}
  /** Reads the rows onto the workers. An input with no usable row is an error. */
  load(plan: LoadPlan, cost: Cost, options?: LoadOptions): Promise<Dataset>
  /** Reads, maps and forgets one block after another, in the input's order and in bounded memory. */
  stream<Parameters, Output>(
    plan: LoadPlan,
    map: RowMap<Parameters, Output>,
    parameters: Parameters,
    cost: Cost,
  ): MappedStream<Output>
  /** Removes the spooled copy of stdin. Closing the fleet does this too. */
  close(): Promise<void>
}

/** Units 0 to n − 1, spread over the workers. */
export interface Placement {
  /**
   * Runs the pass on every unit exactly once. `arriving` says that the unit's worker does not hold it yet, at the start
   * or after a host was lost, so that its own parameters must be enough to rebuild it.
   */
  pass<Shared, Own, Result>(
    pass: Pass<UnitParameters<Shared, Own>, Result>,
    shared: Shared,
    ownParameters: (unit: number, arriving: boolean) => Own,
  ): Promise<Result>
  release(): Promise<void>
}

export interface Fleet {
  /** `once` promises a single `stream`, so that stdin need not be spooled. `format.steps` are for `withSteps` to run. */
  openTable(input: Input, format: FormatOptions, run: Run, reads?: 'once' | 'many'): Promise<Table>
  /** `only` is for work that has no kernel on a device, whatever backend was asked for. */
  place(unitCount: number, operationCount: number, run: Run, only?: 'cpu'): Promise<Placement>
  report(): FleetReport
  /** Ends every worker. Never fails. */
  close(): Promise<void>
}
