// Exact quantile edges without sorting. Each pass splits only the key intervals that an edge still depends on, so the
// edges follow from the data alone.
import type {Dataset} from '../../core/fleet.ts'
import {COUNT_KEYS, type HistogramPartial, type KeyRange} from './histogram.ts'
import {keyOf} from './keys.ts'

/** `count` cells whose lowest key is `low` and whose highest is `high`. */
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
  let rest = intervals.reduce((total, {count}) => total + count, 0)
  for (const interval of intervals.filter(isOneValue).sort((left, right) => right.count - left.count)) {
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
    const isTie = ties.has(interval)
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

/** The edges that these intervals give, which are final once nothing is left `unsplit`. */
function planEdges(intervals: Interval[], binCount: number): {edges: number[]; unsplit: Interval[]} {
  const {ties, binSize} = findTies(intervals, binCount)
  // The rank of each bin's last cell. A segment with no bin joins its neighbour.
  const ranks: number[] = []
  let before = 0
  for (const segment of segmentsOf(intervals, ties, binCount)) {
    for (let bin = 1; bin <= segment.binCount; bin++) {
      ranks.push(before + Math.ceil((segment.count * bin) / segment.binCount))
    }
    before += segment.count
  }
  ranks.pop()

  const edges: number[] = []
  const unsplit: Interval[] = []
  let [next, seen] = [0, 0]
  for (const interval of intervals) {
    seen += interval.count
    const holdsEdge = ranks[next] <= seen
    const holdsInnerEdge = ranks[next] < seen
    while (ranks[next] <= seen) next++
    if (holdsEdge && seen < before) edges.push(interval.high)
    if (!isOneValue(interval) && (holdsInnerEdge || interval.count >= binSize)) unsplit.push(interval)
  }
  return {edges, unsplit}
}

const bucketCountOf = ({low, high, shift}: KeyRange): number => ((high - low) >>> shift) + 1

function filledBuckets({counts, lows, highs}: HistogramPartial, range: KeyRange): Interval[] {
  const intervals: Interval[] = []
  for (let bucket = range.firstBucket; bucket < range.firstBucket + bucketCountOf(range); bucket++) {
    if (counts[bucket] > 0) intervals.push({low: lows[bucket], high: highs[bucket], count: counts[bucket]})
  }
  return intervals
}

async function edgesOfGroup(
  dataset: Dataset,
  slots: number[],
  binCount: number,
  bucketsPerColumn: number,
): Promise<Uint32Array[]> {
  let intervalsByColumn = slots.map((slot): Interval[] => {
    const {min, max, missingCount} = dataset.summaries[slot]
    return min > max ? [] : [{low: keyOf(min), high: keyOf(max), count: dataset.rowCount - missingCount}]
  })
  for (;;) {
    const plans = intervalsByColumn.map((intervals) => planEdges(intervals, binCount))
    const rangeOf = new Map<Interval, KeyRange>()
    let bucketCount = 0
    const columns = plans.flatMap(({unsplit}, column) => {
      const mostBuckets = Math.max(FEWEST_BUCKETS_PER_INTERVAL, bucketsPerColumn / unsplit.length)
      const ranges = unsplit.map((interval) => {
        const range = {low: interval.low, high: interval.high, shift: 0, firstBucket: bucketCount}
        while (bucketCountOf(range) > mostBuckets) range.shift++
        bucketCount += bucketCountOf(range)
        rangeOf.set(interval, range)
        return range
      })
      return ranges.length === 0 ? [] : [{slot: slots[column], ranges}]
    })
    if (columns.length === 0) return plans.map(({edges}) => Uint32Array.from(edges))

    const histogram = await dataset.pass(COUNT_KEYS, {columns, bucketCount})
    intervalsByColumn = intervalsByColumn.map((intervals) =>
      intervals.flatMap((interval) => {
        const range = rangeOf.get(interval)
        return range ? filledBuckets(histogram, range) : [interval]
      }),
    )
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
