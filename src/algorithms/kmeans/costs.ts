// What a worker makes of its rows' costs. These loops see every row, so they stay out of async functions, which run slower.
import {inBatches} from '../../backends/cpu/batches.ts'
import type {BlockSpan} from '../../core/backend.ts'
import {BIN_SHIFT, byKey, type DistanceBins, type RankedRow} from './kernels.ts'

/** The rows with the greatest positive keys, each with its place in the chunk. */
export function greatestKeys(
  blocks: readonly BlockSpan[],
  keys: Float32Array,
  count: number,
): (RankedRow & {place: number})[] {
  // In the input's order, so that a later row needs a greater key to get in.
  const ordered = blocks.toSorted((left, right) => left.id - right.id)
  const places = new Uint32Array(2 * count)
  let [length, floor] = [0, 0]
  const keepBest = (): void => {
    floor = keepGreatest(keys, places.subarray(0, length), count)
    length = count
  }
  for (const {start, rowCount} of ordered) {
    for (let place = nextAbove(keys, start, start + rowCount, floor); place < start + rowCount; ) {
      places[length++] = place
      if (length === places.length) keepBest()
      place = nextAbove(keys, place + 1, start + rowCount, floor)
    }
  }
  if (length > count) keepBest()
  let block = 0
  const rows = Array.from(places.subarray(0, length), (place) => {
    while (place < ordered[block].start || place >= ordered[block].start + ordered[block].rowCount) block++
    return {key: keys[place], blockId: ordered[block].id, row: place - ordered[block].start, place}
  })
  return rows.sort(byKey)
}

/** Moves the `count` places with the greatest keys to the front, in their order, and returns the least of those keys. */
function keepGreatest(keys: Float32Array, places: Uint32Array, count: number): number {
  const sorted = new Float32Array(places.length)
  for (let at = 0; at < places.length; at++) sorted[at] = keys[places[at]]
  // Positive floats sort as their bits do, and integers sort faster.
  new Uint32Array(sorted.buffer).sort()
  const floor = sorted[places.length - count]
  let tieCount = sorted.lastIndexOf(floor) + 1 - (places.length - count)
  for (let from = 0, to = 0; to < count; from++) {
    const key = keys[places[from]]
    if (key > floor || (key === floor && tieCount-- > 0)) places[to++] = places[from]
  }
  return floor
}

function nextAbove(keys: Float32Array, start: number, end: number, floor: number): number {
  let place = start
  while (place < end && keys[place] <= floor) place++
  return place
}

/** Divides each cost by a uniform number, as `drawPass` says. */
export function drawKeys(keys: Float32Array, firstRow: number, salt: number): void {
  const [first, mask] = [firstRow | 0, salt | 0]
  for (let row = 0; row < keys.length; row++) {
    let bits = Math.imul((first + row) ^ mask, 0x9e3779b1)
    bits = (Math.imul(bits ^ (bits >>> 16), 0x85ebca6b) + mask) | 0
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35)
    keys[row] *= 2 ** 32 / (((bits ^ (bits >>> 16)) >>> 0) + 1)
  }
}

/** Extends [least, most] to the positive bits. */
function extendRange(bits: Int32Array, range: Int32Array): void {
  for (let row = 0; row < bits.length; row++) {
    if (bits[row] < range[0] && bits[row] > 0) range[0] = bits[row]
    if (bits[row] > range[1]) range[1] = bits[row]
  }
}

function addToBins(bits: Int32Array, {firstBin, counts, greatest}: DistanceBins): void {
  for (let row = 0; row < bits.length; row++) {
    const own = bits[row]
    if (own <= 0) continue
    const bin = (own >> BIN_SHIFT) - firstBin
    counts[bin]++
    if (own > greatest[bin]) greatest[bin] = own
  }
}

export function binDistances(distances: Float32Array): DistanceBins {
  const bits = new Int32Array(distances.buffer, distances.byteOffset, distances.length)
  const range = Int32Array.of(0x7fffffff, 0)
  inBatches(0, bits.length, (from, to) => extendRange(bits.subarray(from, to), range))
  const [least, most] = range
  const firstBin = least >> BIN_SHIFT
  const length = most > 0 ? (most >> BIN_SHIFT) - firstBin + 1 : 0
  const bins = {firstBin, counts: new Float64Array(length), greatest: new Uint32Array(length)}
  inBatches(0, bits.length, (from, to) => addToBins(bits.subarray(from, to), bins))
  return bins
}
