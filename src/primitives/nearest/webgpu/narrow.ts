import source from '../../../../shaders/nearest/assign-narrow.wgsl'
import {type Filter, type Follower, RUN_OFF_SOURCES} from './filter.ts'
import type {GpuPoints} from './points.ts'

/** Candidates are the bits of a word, and the row must fit in registers. */
const MAX_K = 32
const MAX_FEATURES = 64
/** What the slopes may fill of a 2 KiB cache, beside the shader's other constants. */
const CONSTANT_BYTES = 1500
const MAX_TILE_COUNT = 16
const MIN_WORKGROUP_COUNT = 2000

/** Fills the struct `Scorer` of the shader. */
function writeScorer(scorer: Float32Array, {featureCount, quadCount}: GpuPoints, anchors: Float32Array): void {
  const k = anchors.length / featureCount
  for (let index = 0; index < k; index++) {
    const slopes = scorer.length - 4 * quadCount * k + 4 * index
    let norm = 0
    for (let feature = 0; feature < featureCount; feature++) {
      const value = anchors[index * featureCount + feature]
      scorer[slopes + 4 * k * (feature >> 2) + (feature & 3)] = -2 * value
      norm += value * value
    }
    scorer[4 + index] = norm
  }
}

export function narrowFilter(points: GpuPoints, k: number, follower?: Follower): Filter | undefined {
  const {chunk, featureCount, quadCount} = points
  const {device, adapterInfo} = chunk.gpu
  const hasSubgroups = device.features.has('subgroups') && (adapterInfo.subgroupMaxSize ?? Infinity) <= 32
  const fits =
    (follower?.workgroupBytes ?? 0) + 16 * (k + 2) * quadCount <= device.limits.maxComputeWorkgroupStorageSize
  if (k > MAX_K || featureCount > MAX_FEATURES || !hasSubgroups || !fits) return undefined

  const constantCount = Math.min(quadCount, Math.floor(CONSTANT_BYTES / 16 / k))
  const shader = {
    label: 'assign-narrow',
    sources: [...RUN_OFF_SOURCES, ...(follower?.shader.sources ?? []), source],
    constants: {
      ANCHORS: k,
      CONSTANT_QUADS: constantCount,
      UNIFORM_SPACE: true,
      FOLLOWED: follower !== undefined,
      ...follower?.shader.constants,
    },
  }
  return {
    shaders: [shader],
    maxRunOffDistancesPerRow: 0.1,
    async assign({anchors, buffers}) {
      const allTiles = Math.ceil(chunk.rowCount / 256)
      const tileCount = Math.max(1, Math.min(MAX_TILE_COUNT, Math.floor(allTiles / MIN_WORKGROUP_COUNT)))
      const scorer = new Float32Array(4 * (1 + Math.ceil(k / 4) + k * quadCount))
      new Uint32Array(scorer.buffer)[0] = tileCount
      writeScorer(scorer, points, anchors.value)
      const buffer = chunk.cached('nearest.scorer', String(scorer.length), () =>
        chunk.buffer('scorer', scorer.byteLength),
      )
      chunk.gpu.write(buffer, scorer)
      const bindings = [buffers.anchors, buffers.counters, buffers.assignments, buffer, buffer]
      const kernel = await points.bind(shader, [...bindings, ...(follower?.buffers ?? [])])
      const commands = chunk.commands()
      follower?.follows(commands)
      return commands.dispatch(kernel, Math.ceil(allTiles / tileCount))
    },
  }
}
