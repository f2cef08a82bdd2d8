import type {Extent} from '../core/fleet.ts'
import type {BlockSummaries, SlotSummary} from '../core/table.ts'
import type {BlockRecord} from '../protocol/calls.ts'
import type {Feed} from './feeds/feed.ts'

/** Counts blocks, in the input's order, into an extent. */
export class ExtentTally {
  readonly extent: Extent
  private readonly feed: Feed
  private fileCount = 0

  constructor(feed: Feed) {
    this.feed = feed
    this.extent = {rowCount: 0, droppedCount: 0, inputs: feed.files.map((file) => ({...file, firstRow: 0, rows: 0}))}
  }

  add(record: BlockRecord): void {
    const file = this.feed.fileOf(record)
    this.reach(file + 1)
    if (file < this.extent.inputs.length) this.extent.inputs[file].rows += record.rowCount
    this.extent.rowCount += record.rowCount
    this.extent.droppedCount += record.dropped.length
  }

  finish(): Extent {
    this.reach(this.extent.inputs.length)
    return this.extent
  }

  private reach(fileCount: number): void {
    for (const input of this.extent.inputs.slice(this.fileCount, fileCount)) input.firstRow = this.extent.rowCount
    this.fileCount = fileCount
  }
}

export function mergeSummaries(records: readonly BlockRecord[], width: number): SlotSummary[] {
  const merged = Array.from({length: width}, () => ({min: Infinity, max: -Infinity, missingCount: 0}))
  for (const {summaries, rowCount} of records) if (rowCount > 0) addSummaries(merged, summaries)
  return merged
}

function addSummaries(merged: SlotSummary[], {mins, maxes, missingCounts}: BlockSummaries): void {
  for (let slot = 0; slot < merged.length; slot++) {
    const total = merged[slot]
    total.min = Math.min(total.min, mins[slot])
    total.max = Math.max(total.max, maxes[slot])
    total.missingCount += missingCounts[slot]
  }
}
