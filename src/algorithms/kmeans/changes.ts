import {createTotals, TOTAL_WORDS, type Totals} from '../../primitives/fixed-point.ts'

/** What is to be added to some clusters' totals. */
export interface Changes {
  /** Each at most once, in any order. */
  clusters: Uint32Array
  /** [listed cluster][totalsPerCluster] */
  totals: Totals
  /** Of each total. Changes seldom need more than two words, and a third less then crosses the network. */
  wordCount: number
}

export const noChanges = (): Changes => ({clusters: new Uint32Array(), totals: createTotals(0), wordCount: TOTAL_WORDS})

/** The carry out of the top bit, without a branch. */
const carryOf = (left: number, right: number, sum: number): number => ((left & right) | ((left | right) & ~sum)) >>> 31

const signed = ({buffer, byteOffset, length}: Totals): Int32Array => new Int32Array(buffer, byteOffset, length)

/** Adds to whole totals. Each cluster goes to the place that `placeOf` gives. */
export function applyChanges(
  target: Totals,
  {clusters, totals, wordCount}: Changes,
  placeOf: (cluster: number) => number,
): void {
  const [sums, added] = [signed(target), signed(totals)]
  const length = added.length / clusters.length
  for (let from = 0, line = 0; line < clusters.length; line++) {
    let to = placeOf(clusters[line]) * (length / wordCount) * TOTAL_WORDS
    for (const end = from + length; from < end; from += wordCount, to += TOTAL_WORDS) {
      const low = (sums[to] + added[from]) | 0
      const middle = (sums[to + 1] + added[from + 1] + carryOf(sums[to], added[from], low)) | 0
      const high = wordCount === TOTAL_WORDS ? added[from + 2] : added[from + 1] >> 31
      sums[to + 2] += high + carryOf(sums[to + 1], added[from + 1], middle)
      sums[to] = low
      sums[to + 1] = middle
    }
  }
}

/** It may reuse the memory of `left`. */
export function addChanges(left: Changes, right: Changes): Changes {
  if (left.clusters.length === 0 || right.clusters.length === 0) return left.clusters.length === 0 ? right : left
  const places = new Map(Array.from(left.clusters, (cluster, place) => [cluster, place]))
  for (const cluster of right.clusters) if (!places.has(cluster)) places.set(cluster, places.size)
  const placeOf = (cluster: number): number => places.get(cluster) as number
  let {totals} = left
  if (places.size > left.clusters.length || left.wordCount !== TOTAL_WORDS) {
    totals = createTotals((places.size * left.totals.length) / left.wordCount / left.clusters.length)
    if (left.wordCount === TOTAL_WORDS) totals.set(left.totals)
    else applyChanges(totals, left, placeOf)
  }
  applyChanges(totals, right, placeOf)
  return {clusters: Uint32Array.from(places.keys()), totals, wordCount: TOTAL_WORDS}
}

/** Copies out the clusters whose totals are not all 0, and leaves them 0. */
export function takeChanges(totals: Totals, k: number): Changes {
  const stride = totals.length / k
  const listed: number[] = []
  for (let cluster = 0; cluster < k; cluster++) {
    let at = cluster * stride
    while (at < (cluster + 1) * stride && totals[at] === 0) at++
    if (at < (cluster + 1) * stride) listed.push(cluster)
  }
  const changes = {
    clusters: Uint32Array.from(listed),
    totals: new Uint32Array(listed.length * stride),
    wordCount: TOTAL_WORDS,
  }
  for (const [place, cluster] of listed.entries()) {
    changes.totals.set(totals.subarray(cluster * stride, (cluster + 1) * stride), place * stride)
    totals.fill(0, cluster * stride, (cluster + 1) * stride)
  }
  return changes
}
