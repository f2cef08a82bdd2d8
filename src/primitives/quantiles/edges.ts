// Exact quantile edges without sorting. Each pass splits only the key intervals that an edge still depends on, so the
// edges follow from the data alone.
import type {Dataset} from '../../core/fleet.ts'
import {COUNT_KEYS, type HistogramPartial, type KeyRange} from './histogram.ts'
import {keyOf} from './keys.ts'

/** `count` cells whose lowest key is `low` and whose highest is `high`. The keys are signed, which V8 keeps unboxed. */
interface Interval {
  low: number
  high: number
  count: number
}

/** A run of values that shares out `binCount` bins: one tied value, or all that lies between two of them. */
interface Segment {
  count: number
  binCount: number
  isTie: boolean
}

const BUCKETS_PER_COLUMN = 4096
const FEWEST_BUCKETS_PER_INTERVAL = 16
/** Columns are taken in groups, with at most this many buckets or one for so many of the table's cells. */
const BUCKETS_PER_GROUP = 2 ** 17
const CELLS_PER_BUCKET = 128

const isOneValue = ({low, high}: Interval): boolean => low === high

/** A value that would fill a bin gets one to itself, and the other bins are shared among the rest. */
function findTies(intervals: Interval[], binCount: number): {ties: Set<Interval>; binSize: number} {
  const ties = new Set<Interval>()
  let rest = 0
  let untied = 0
  for (const interval of intervals) {
    rest += interval.count
    if (!isOneValue(interval)) untied += interval.count
  }
  // A bin holds at least its share of the cells that cannot be ties, which spares sorting most values.
  const candidates = intervals.filter((interval) => isOneValue(interval) && interval.count * binCount >= untied)
  for (const interval of candidates.sort((left, right) => right.count - left.count)) {
    if (interval.count * (binCount - ties.size) < rest) break
    ties.add(interval)
    rest -= interval.count
  }
  return {ties, binSize: rest / (binCount - ties.size)}
}

function segmentsOf(intervals: Interval[], ties: Set<Interval>, binCount: number): Segment[] {
  const segments: Segment[] = []
  for (const interval of intervals) {
    const last = segments.at(-1)
    const isTie = ties.size > 0 && isOneValue(interval) && ties.has(interval)
    if (last && !last.isTie && !isTie) last.count += interval.count
    else segments.push({count: interval.count, binCount: isTie ? 1 : 0, isTie})
  }
  // The next bin goes where bins are fullest. A first bin has the better claim, as it keeps a tie's own bin pure.
  const claim = ({count, binCount}: Segment): number => count / (binCount + 1 / 16)
  const open = segments.filter(({isTie}) => !isTie)
  for (let spare = binCount - ties.size; spare > 0 && open.length > 0; spare--) {
    open.reduce((best, segment) => (claim(segment) > claim(best) ? segment : best)).binCount++
  }
  return segments
}

interface EdgePlan {
  /** Final once nothing is left `unsplit`. */
  edges: number[]
  unsplit: Interval[]
  /** The rank of each bin's last cell. */
  ranks: number[]
  /** 0 while an interval may still hide a tie. After that the ranks stay, and runs below this size between them are one. */
  mergeLimit: number
}

function planEdges(intervals: Interval[], binCount: number): EdgePlan {
  const {ties, binSize} = findTies(intervals, binCount)
  // A segment with no bin joins its neighbour.
  const ranks: number[] = []
  let before = 0
  for (const segment of segmentsOf(intervals, ties, binCount)) {
    for (let bin = 1; bin <= segment.binCount; bin++) {
      ranks.push(before + Math.ceil((segment.count * bin) / segment.binCount))
    }
    before += segment.count
  }
  // The last bin needs no edge.
  ranks[Math.max(0, ranks.length - 1)] = Infinity

  const edges: number[] = []
  const unsplit: Interval[] = []
  let next = 0
  let seen = 0
  for (const interval of intervals) {
    seen += interval.count
    const holdsEdge = ranks[next] <= seen
    const holdsInnerEdge = ranks[next] < seen
    while (ranks[next] <= seen) next++
    if (holdsEdge && seen < before) edges.push(interval.high)
    if (!isOneValue(interval) && (holdsInnerEdge || interval.count >= binSize)) unsplit.push(interval)
  }
  return {edges, unsplit, ranks, mergeLimit: unsplit.every(({count}) => count < binSize) ? binSize : 0}
}

const bucketCountOf = ({low, high, shift}: KeyRange): number => ((high - low) >>> shift) + 1

/** Puts the filled buckets of each range in place of the interval that it was made from. */
function refined(
  {intervals, ranks, mergeLimit}: EdgePlan & {intervals: Interval[]},
  ranges: KeyRange[],
  {counts, lows, highs}: HistogramPartial,
): Interval[] {
  const finer: Interval[] = []
  let run: Interval | undefined
  let seen = 0
  let nextRank = 0
  const append = (low: number, high: number, count: number): void => {
    seen += count
    const holdsEdge = ranks[nextRank] <= seen
    while (ranks[nextRank] <= seen) nextRank++
    if (run && !holdsEdge && run.count + count < mergeLimit) {
      run.high = high
      run.count += count
      return
    }
    const interval = {low, high, count}
    finer.push(interval)
    run = holdsEdge ? undefined : interval
  }
  let next = 0
  for (const {low, high, count} of intervals) {
    if (next === ranges.length || ranges[next].low !== low >>> 0) {
      append(low, high, count)
      continue
    }
    const range = ranges[next++]
    for (let bucket = range.firstBucket, end = bucket + bucketCountOf(range); bucket < end; bucket++) {
      if (counts[bucket] > 0) append(lows[bucket] | 0, highs[bucket] | 0, counts[bucket])
    }
  }
  return finer
}

async function edgesOfGroup(
  dataset: Dataset,
  slots: number[],
  binCount: number,
  bucketsPerColumn: number,
): Promise<Uint32Array[]> {
  const columns = slots.map((slot) => {
    const {min, max, missingCount} = dataset.summaries[slot]
    const intervals =
      min > max ? [] : [{low: keyOf(min) | 0, high: keyOf(max) | 0, count: dataset.rowCount - missingCount}]
    return {slot, intervals, ...planEdges(intervals, binCount)}
  })
  for (;;) {
    const open = columns.filter(({unsplit}) => unsplit.length > 0)
    if (open.length === 0) return columns.map(({edges}) => Uint32Array.from(edges))
    let bucketCount = 0
    const asked = open.map(({slot, unsplit}) => {
      const mostBuckets = Math.max(FEWEST_BUCKETS_PER_INTERVAL, bucketsPerColumn / unsplit.length)
      const ranges = unsplit.map(({low, high}) => {
        const range = {low: low >>> 0, high: high >>> 0, shift: 0, firstBucket: bucketCount}
        while (bucketCountOf(range) > mostBuckets) range.shift++
        bucketCount += bucketCountOf(range)
        return range
      })
      return {slot, ranges}
    })
    const histogram = await dataset.pass(COUNT_KEYS, {columns: asked, bucketCount})
    for (const [place, column] of open.entries()) {
      column.intervals = refined(column, asked[place].ranges, histogram)
      Object.assign(column, planEdges(column.intervals, binCount))
    }
  }
}

/** For each slot, the ascending keys that cut it into at most `binCount` bins. */
export async function quantileEdges(dataset: Dataset, slots: number[], binCount: number): Promise<Uint32Array[]> {
  const {rowCount} = dataset
  const bucketsPerColumn = Math.min(BUCKETS_PER_COLUMN, rowCount)
  const mostPerColumn = Math.max(bucketsPerColumn, FEWEST_BUCKETS_PER_INTERVAL * Math.min(binCount, rowCount))
  const groupSize = Math.ceil(Math.max(BUCKETS_PER_GROUP, (rowCount * slots.length) / CELLS_PER_BUCKET) / mostPerColumn)
  const edges: Uint32Array[][] = []
  for (let first = 0; first < slots.length; first += groupSize) {
    edges.push(await edgesOfGroup(dataset, slots.slice(first, first + groupSize), binCount, bucketsPerColumn))
  }
  return edges.flat()
}
