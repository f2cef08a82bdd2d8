import type {Pass, RowMap, UnitParameters, WarmUp} from './pass.ts'
import type {Notice} from './run.ts'
import type {BlockRows} from './table.ts'

export const BACKEND_NAMES = ['webgpu', 'gpujs', 'cpu'] as const
export type BackendName = (typeof BACKEND_NAMES)[number]
export type BackendChoice = BackendName | 'auto'

/** A card's index, as nvidia-smi counts, or its UUID. */
export type CardName = number | string

export interface BackendOptions {
  backend: BackendChoice
  requireGpu?: boolean
  threads?: number
  gpuMemoryBytes?: number
  /** Host memory that rows may fill before they spill to a temporary file. */
  hostMemoryBytes?: number
  /** The only cards that the host's workers may take, and the index of this worker's. By default, the least used. */
  cards?: readonly CardName[]
  card?: number
  /** For WGSL that a user wrote. */
  checksIndices?: boolean
}

export interface BackendInfo {
  backend: BackendName
  /** What really runs the kernels, such as "NVIDIA H200". Workers with equal backend and device give equal bytes. */
  device: string
  isGpu: boolean
  /** The index of the NVIDIA card that it runs on. */
  card?: number
  /** What the user should hear: a software adapter, or an installed card that was passed over and why. */
  warnings: Notice[]
}

export interface ShardShape {
  /** Slots a row. */
  width: number
  /** A guess at how many rows will come, to size buffers and threads. It changes no result. */
  expectedRowCount: number
  /** What kernels keep for each row between passes. */
  stateBytesPerRow?: number
  /** As in `Cost`. */
  leastRowsPerThread?: number
  /** The slots of a view that will be taken of the rows. Its memory is had with theirs. */
  viewWidth?: number
  warmUps?: WarmUp[]
}

/** Enough for an assignment and a few bounds. */
export const DEFAULT_STATE_BYTES_PER_ROW = 16

/** The blocks that one worker holds of one dataset. Calls may overlap; they take effect in the order made. */
export interface Shard {
  /** Takes the block over: its memory may be moved away. */
  load(block: BlockRows): Promise<void>
  /** Undefined when the shard has no rows. */
  pass(name: string, parameters: unknown): Promise<unknown>
  map(name: string, parameters: unknown, blockId: number): Promise<unknown>
  close(): Promise<void>
}

/** The units that one worker holds of one placement. */
export interface UnitSet {
  pass(name: string, parameters: UnitParameters<unknown, unknown>): Promise<unknown>
  close(): Promise<void>
}

export interface Backend {
  info: BackendInfo
  openShard(shape: ShardShape): Shard
  /** `operationCount` is a guess at the work to come, so that a small job starts no thread. */
  openUnits(operationCount: number): UnitSet
  close(): Promise<void>
}

/** Where a block's rows lie in its chunk. */
export interface BlockSpan {
  id: number
  start: number
  rowCount: number
  passages?: BlockRows['passages']
}

/**
 * The rows that a kernel sees: some of a shard's blocks, end to end, in no promised order. A kernel handles one chunk,
 * and the shard combines the partials. A chunk for units has no rows.
 */
export interface Chunk {
  readonly width: number
  readonly rowCount: number
  readonly blocks: readonly BlockSpan[]
  /** By slot: the texts that this chunk's codes stand for, or null for numbers. */
  readonly dictionaries: readonly (readonly string[] | null)[]
  /**
   * State that outlives one kernel call. One entry is kept for each `name`, and made again, with whatever memory
   * `create` allocated, when `key` changes. With rows, it may vanish between any two calls, so the parameters must be
   * enough to rebuild it. With units, it lasts until the set closes.
   */
  cached<State>(name: string, key: string, create: () => State): State
  /** Frees a cache entry that has served its purpose. */
  forget(name: string): void
}

/** One backend's implementation of a pass or a map. Calls on one chunk never overlap. */
export type Kernel<AnyChunk> =
  | {name: string; combine(left: unknown, right: unknown): unknown; pass(chunk: AnyChunk, parameters: unknown): unknown}
  | {name: string; map(chunk: AnyChunk, parameters: unknown, block: BlockSpan): unknown}

export function passKernel<AnyChunk, Parameters, Result>(
  pass: Pass<Parameters, Result>,
  run: (chunk: AnyChunk, parameters: Parameters) => Result | Promise<Result>,
): Kernel<AnyChunk> {
  return {name: pass.name, combine: (left: Result, right: Result) => pass.combine(left, right), pass: run}
}

export function mapKernel<AnyChunk, Parameters, Output>(
  map: RowMap<Parameters, Output>,
  run: (chunk: AnyChunk, parameters: Parameters, block: BlockSpan) => Output | Promise<Output>,
): Kernel<AnyChunk> {
  return {name: map.name, map: run}
}

/** `rowCount` is a guess at the rows of one chunk. */
export function warmUpKernel<AnyChunk, Parameters>(
  {name}: WarmUp<Parameters>,
  run: (chunk: AnyChunk, parameters: Parameters, rowCount: number) => void,
): Kernel<AnyChunk> {
  const pass = (chunk: AnyChunk, {parameters, rowCount}: {parameters: Parameters; rowCount: number}): void =>
    run(chunk, parameters, rowCount)
  return {name, combine: () => undefined, pass}
}
