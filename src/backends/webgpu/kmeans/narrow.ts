import source from '../../../../shaders/kmeans/assign-narrow.wgsl'
import {type Filter, SETTLE_SOURCES} from './filter.ts'
import type {GpuPoints} from './points.ts'
import {tuned} from './tuned.ts'

/** Candidates are the bits of a word, and the row must fit in registers. */
const MAX_K = 32
const MAX_FEATURES = 64

/** The struct `Scorer` of the shader. */
function scorerOf(points: GpuPoints, centroids: Float32Array, k: number): Float32Array {
  const padded = points.padded(centroids)
  const scorer = new Float32Array(padded.length + 4 * Math.ceil(k / 4))
  for (let cluster = 0, at = 0; cluster < k; cluster++) {
    let norm = 0
    for (const end = at + padded.length / k; at < end; at++) {
      scorer[at] = -2 * padded[at]
      norm += padded[at] ** 2
    }
    scorer[padded.length + cluster] = norm
  }
  return scorer
}

export function narrowFilter(points: GpuPoints, k: number): Filter | undefined {
  if (k > MAX_K || points.featureCount > MAX_FEATURES) return undefined
  const {chunk} = points
  const constants = {CLUSTERS: k, ROWS: tuned('NARROW_ROWS', 1), UNIFORM_SPACE: true}
  const shader = {label: 'assign-narrow', sources: [...SETTLE_SOURCES, source], constants}
  return {
    name: 'narrow',
    shaders: [shader],
    maxSettledPerRow: 0.1,
    async prepare({centroids, counters, assignments}, first) {
      const bytes = scorerOf(points, first, k).byteLength
      const scorer = chunk.cached('kmeans.scorer', String(bytes), () => chunk.buffer('scorer', bytes))
      const kernel = await points.bind(shader, [centroids, counters, assignments, scorer])
      return (commands, current) => {
        chunk.gpu.write(scorer, scorerOf(points, current, k))
        commands.dispatch(kernel, Math.ceil(chunk.rowCount / 256))
      }
    },
  }
}
