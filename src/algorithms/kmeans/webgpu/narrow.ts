import source from '../../../../shaders/kmeans/assign-narrow.wgsl'
import {totalsPerCluster} from '../space.ts'
import {type Filter, SETTLE_SOURCES} from './filter.ts'
import type {GpuPoints} from './points.ts'
import {ClusterSums, MOVES_SOURCES} from './sums.ts'

/** Candidates are the bits of a word, and the row must fit in registers. */
const MAX_K = 32
const MAX_FEATURES = 64
/** What the slopes may fill of a 2 KiB cache, beside the shader's other constants. */
const CONSTANT_BYTES = 1500
const MAX_TILE_COUNT = 16
const MIN_WORKGROUP_COUNT = 2000

/** Fills the struct `Scorer` of the shader. */
function writeScorer(scorer: Float32Array, {featureCount, quadCount}: GpuPoints, centroids: Float32Array): void {
  const k = centroids.length / featureCount
  for (let cluster = 0; cluster < k; cluster++) {
    const slopes = scorer.length - 4 * quadCount * k + 4 * cluster
    let norm = 0
    for (let feature = 0; feature < featureCount; feature++) {
      const value = centroids[cluster * featureCount + feature]
      scorer[slopes + 4 * k * (feature >> 2) + (feature & 3)] = -2 * value
      norm += value * value
    }
    scorer[4 + cluster] = norm
  }
}

export function narrowFilter(points: GpuPoints, k: number): Filter | undefined {
  const {chunk, featureCount, quadCount} = points
  const {device, adapterInfo} = chunk.gpu
  const totalCount = k * totalsPerCluster(points.space)
  const hasSubgroups = device.features.has('subgroups') && (adapterInfo.subgroupMaxSize ?? Infinity) <= 32
  const fits = 8 * totalCount + 16 * (k + 2) * quadCount <= device.limits.maxComputeWorkgroupStorageSize
  if (k > MAX_K || featureCount > MAX_FEATURES || !hasSubgroups || !fits) return undefined

  const constantCount = Math.min(quadCount, Math.floor(CONSTANT_BYTES / 16 / k))
  const shader = {
    label: 'assign-narrow',
    sources: [...SETTLE_SOURCES, ...MOVES_SOURCES, source],
    constants: {
      CLUSTERS: k,
      CONSTANT_QUADS: constantCount,
      UNIFORM_SPACE: true,
      LOCAL: true,
      LOCAL_FEATURES: featureCount,
      LOCAL_TOTALS: totalCount,
    },
  }
  return {
    shaders: [shader],
    maxSettledPerRow: 0.1,
    async prepare({centroids, counters, assignments}) {
      const allTiles = Math.ceil(chunk.rowCount / 256)
      const tileCount = Math.max(1, Math.min(MAX_TILE_COUNT, Math.floor(allTiles / MIN_WORKGROUP_COUNT)))
      const scorer = new Float32Array(4 * (1 + Math.ceil(k / 4) + k * quadCount))
      new Uint32Array(scorer.buffer)[0] = tileCount
      const buffer = chunk.cached('kmeans.scorer', String(scorer.length), () => chunk.buffer('scorer', scorer))
      const sums = ClusterSums.of(points, k)
      const bindings = [centroids, counters, assignments, buffer, buffer, sums.summed, sums.totals.buffer]
      const kernel = await points.bind(shader, bindings)
      return (commands, current) => {
        writeScorer(scorer, points, current)
        chunk.gpu.write(buffer, scorer)
        sums.updateWith(commands, kernel, Math.ceil(allTiles / tileCount))
      }
    },
  }
}
