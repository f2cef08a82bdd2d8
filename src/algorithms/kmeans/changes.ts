import {addTotals, createTotals, type Totals} from '../../primitives/fixed-point.ts'

/** What is to be added to some clusters' totals. */
export interface Changes {
  /** Each at most once, in any order. */
  clusters: Uint32Array
  /** [listed cluster][totalsPerCluster] */
  totals: Totals
}

export const noChanges = (): Changes => ({clusters: new Uint32Array(), totals: createTotals(0)})

/** It may reuse the memory of either. */
export function addChanges(one: Changes, other: Changes): Changes {
  const [left, right] = one.clusters.length < other.clusters.length ? [other, one] : [one, other]
  if (right.clusters.length === 0) return left
  const stride = left.totals.length / left.clusters.length
  const places = new Map(Array.from(left.clusters, (cluster, place) => [cluster, place]))
  for (const cluster of right.clusters) if (!places.has(cluster)) places.set(cluster, places.size)
  let sum = left
  if (places.size > left.clusters.length) {
    sum = {clusters: Uint32Array.from(places.keys()), totals: new Uint32Array(places.size * stride)}
    sum.totals.set(left.totals)
  }
  const lineOf = ({totals}: Changes, place: number): Totals => totals.subarray(place * stride, (place + 1) * stride)
  for (const [place, cluster] of right.clusters.entries()) {
    addTotals(lineOf(sum, places.get(cluster) as number), lineOf(right, place))
  }
  return sum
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
  const changes = {clusters: Uint32Array.from(listed), totals: new Uint32Array(listed.length * stride)}
  for (const [place, cluster] of listed.entries()) {
    changes.totals.set(totals.subarray(cluster * stride, (cluster + 1) * stride), place * stride)
    totals.fill(0, cluster * stride, (cluster + 1) * stride)
  }
  return changes
}
