// A feed brings a table's blocks to the workers. There is one for each place that the data can be.
import type {StagedPlan} from '../../core/stages.ts'
import type {Schema} from '../../core/table.ts'
import type {HeadCell} from '../../formats/head.ts'
import type {BlockRecord, KernelCall, ReadBlock} from '../../protocol/calls.ts'
import type {Member} from '../member.ts'
import type {Crew} from '../roster.ts'
import type {Ownership} from '../shares.ts'

/** One attempt to put a table's rows on the workers. */
export interface Loading {
  plan: StagedPlan
  shardId: number
  fingerprint: boolean
  /** No reader may guess where a record starts. */
  verifiesCuts: boolean
  /** Resolves when the backends and shards are open. That takes long, so a feed starts reading first where it can. */
  ownership: Promise<Ownership>
  onBlock(record: BlockRecord): void
}

export interface Streaming extends KernelCall {
  plan: StagedPlan
  /** Opens the backends. As above, call it once the reading has started. */
  engage: () => Promise<Crew>
}

export interface StreamedBlock extends ReadBlock {
  member: Member
}

/** Thrown where a reader's guess at a record's start was, or may have been, wrong. */
export class MisreadError extends Error {}

export interface Feed {
  schema: Schema
  /** Every file, in the input's order. */
  files: {host: string; path: string}[]
  share(crew: Crew): Ownership
  /** Where a block's file stands in `files`. */
  fileOf(record: BlockRecord): number
  /** Loads the blocks of these slots, or all blocks, onto their owners. Those of a lost worker are passed over. */
  load(loading: Loading, slots?: number[]): Promise<void>
  /** Judges a complete load, given its records in order. */
  settle?(records: readonly BlockRecord[]): void
  /** Whether a file has been written to since it was opened, as far as this machine can see. */
  hasChanged?(): boolean
  stream(streaming: Streaming): AsyncIterable<StreamedBlock>
  /** Reads the table again for `plan.carry`: one item for each block. With `isJob`, this read is all the work to share. */
  carried(plan: StagedPlan, isJob?: boolean): AsyncIterable<ReadBlock>
  /** Where the workers read the files: those workers, once they have opened them, and the first rows by column. */
  readers?(): Promise<Member[]>
  heads?(): Promise<HeadCell[][]>
  /** Where no reader sees all the files: counts their rows, so that stages can be told each row's number. */
  numberRows?(): Promise<void>
  close(): Promise<void>
}
