// Everything that a combiner may ask of a worker. Requests and replies are plain data (see codec.ts).

import type {BackendProbe} from '../backends/probe.ts'
import type {BackendInfo, BackendOptions, ShardShape} from '../core/backend.ts'
import type {UnitParameters} from '../core/pass.ts'
import type {Notice} from '../core/run.ts'
import type {BlockRows, CarriedCells, FormatOptions, LoadPlan, Schema, BlockSummaries} from '../core/table.ts'
import type {BlockTrace, CutOptions, SourceDescription} from '../formats/source.ts'
import type {ColumnHead} from '../formats/head.ts'
import type {StagedPlan} from '../core/stages.ts'
import type {DuckDbCalls} from './duckdb-calls.ts'
import type {StepCalls} from './step-calls.ts'

/** What the combiner keeps of a block: everything but its rows. */
export interface BlockRecord {
  id: number
  fileIndex: number
  rowCount: number
  dropped: Uint32Array
  summaries: BlockSummaries
  trace: BlockTrace
  /** See block-record.ts. */
  rowHash?: [number, number]
}

export interface ReadBlock extends BlockRecord {
  carried?: CarriedCells
  output?: unknown
}

/** The blocks from `fromId` on whose id, modulo `period`, is one of `slots`. */
export interface BlockSelection {
  period: number
  slots: number[]
  fromId: number
}

export interface KernelCall {
  name: string
  parameters: unknown
  /** Of a map that is streamed, as in `Cost`. */
  resultCellCount?: number
}

/** What a worker does with each block that it reads. */
export type ReadAction =
  | {kind: 'load'; shardId: number; fingerprint: boolean}
  | ({kind: 'map'; backend: BackendOptions} & KernelCall)
  | {kind: 'carry'}

export interface ReadRequest {
  sourceId: number
  plan: StagedPlan
  cut: CutOptions
  selection?: BlockSelection
  verifiesCuts?: boolean
  /** Added to every block's id, where each host numbers its own files' blocks. */
  idBase?: number
  action: ReadAction
}

export interface Notices {
  warnings: Notice[]
  notes: Notice[]
}

export type ReadStep = {block: ReadBlock} | {narrowedPlan: LoadPlan} | {end: Notices}

export interface OpenedBackend extends BackendInfo {
  coreCount: number
}

export interface Diagnosis {
  node: {version: string; path: string}
  platform: string
  coreCount: number
  memoryBytes: number
  freeMemoryBytes: number
  backends: BackendProbe[]
}

export interface OpenedFiles extends Notices {
  schema: Schema
  paths: string[]
  /** By file: equal where two hosts see the same file, or a copy of it at the same path. */
  identities: string[]
}

/** The combiner numbers the shards, unit sets, sources and reads that it opens, and ends any of them with `release`. */
export interface WorkerCalls extends DuckDbCalls, StepCalls {
  diagnose(request: object): Promise<Diagnosis>
  openBackend(request: BackendOptions): Promise<OpenedBackend>
  /** Rows a millisecond on a fixed piece of work. Only the ratio between workers means anything. */
  measureSpeed(request: BackendOptions): Promise<number>
  openShard(request: {id: number; backend: BackendOptions; shape: ShardShape}): Promise<void>
  load(request: {shardId: number; block: BlockRows}): Promise<void>
  pass(request: {shardId: number} & KernelCall): Promise<unknown>
  map(request: {shardId: number; blockId: number} & KernelCall): Promise<unknown>
  /** Maps a block and forgets it. */
  mapOnce(request: {backend: BackendOptions; block: BlockRows} & KernelCall): Promise<unknown>
  openUnits(request: {id: number; backend: BackendOptions; operationCount: number}): Promise<void>
  passUnits(request: {setId: number; name: string; parameters: UnitParameters<unknown, unknown>}): Promise<unknown>
  openSharedFiles(request: {id: number; description: SourceDescription; threads?: number}): Promise<void>
  openOwnFiles(request: {
    id: number
    patterns: readonly string[]
    format: FormatOptions
    schema?: Schema
    threads?: number
  }): Promise<OpenedFiles>
  readHeads(request: {sourceId: number}): Promise<ColumnHead[]>
  beginRead(request: {id: number} & ReadRequest): Promise<void>
  /** Calls may overlap, and get the blocks in order. */
  readNext(request: {readId: number}): Promise<ReadStep>
  release(request: {id: number}): Promise<void>
}

export type CallName = keyof WorkerCalls
export type RequestOf<Name extends CallName> = Parameters<WorkerCalls[Name]>[0]
export type ReplyOf<Name extends CallName> = Awaited<ReturnType<WorkerCalls[Name]>>

/** A worker as the combiner holds it: in this process, or behind a transport. */
export interface WorkerHandle {
  call<Name extends CallName>(name: Name, request: RequestOf<Name>): Promise<ReplyOf<Name>>
  /** Never fails. */
  close(): Promise<void>
}

export function selects({period, slots, fromId}: BlockSelection): (id: number) => boolean {
  const chosen = new Set(slots)
  return (id) => id >= fromId && chosen.has(id % period)
}
