import source from '../../../../shaders/nearest/assign-narrow.wgsl'
import {driftsOf} from '../drift.ts'
import type {Anchors} from '../passes.ts'
import {type Filter, type Follower, RUN_OFF_SOURCES} from './filter.ts'
import type {GpuPoints} from './points.ts'

/** Candidates are the bits of a word, and the row must fit in registers. */
const MAX_K = 32
const MAX_FEATURES = 64
/** What the slopes may fill of a 2 KiB cache, beside the shader's other constants. */
const CONSTANT_BYTES = 1500
/** A workgroup lists the rows of so many tiles. */
const MAX_TILE_COUNT = 4
const TILE_ROWS = 1024
const MIN_WORKGROUP_COUNT = 2000

interface Scoring {
  /** The struct `Scorer` of the shader, and its place on the device. */
  scorer: Float32Array
  buffer: GPUBuffer
  /** The anchors that the rows' expiries hold for. */
  scored?: Anchors
}

function writeScorer(scorer: Float32Array, {featureCount, quadCount}: GpuPoints, anchors: Float32Array): void {
  const k = anchors.length / featureCount
  for (let index = 0; index < k; index++) {
    const slopes = scorer.length - MAX_K - 4 * quadCount * k + 4 * index
    let norm = 0
    for (let feature = 0; feature < featureCount; feature++) {
      const value = anchors[index * featureCount + feature]
      scorer[slopes + 4 * k * (feature >> 2) + (feature & 3)] = -2 * value
      norm += value * value
    }
    scorer[4 + index] = norm
  }
}

/** As the shader's proof says, rounded up. */
function addWear(wears: Float32Array, drifts: Float32Array): void {
  const [most, next = 0] = drifts.toSorted().reverse()
  for (const [anchor, drift] of drifts.entries()) {
    const added = 1.001 * (drift + (drift === most ? next : most))
    if (added > 0) wears[anchor] = Math.max(1e-30, (wears[anchor] + added) * (1 + 2 ** -23))
  }
}

export function narrowFilter(points: GpuPoints, k: number, follower?: Follower): Filter | undefined {
  const {chunk, featureCount, quadCount} = points
  const {device, adapterInfo} = chunk.gpu
  const hasSubgroups = device.features.has('subgroups') && (adapterInfo.subgroupMaxSize ?? Infinity) <= 32
  const takenBytes = (follower?.workgroupBytes ?? 0) + 16 * (k + 2) * quadCount + 8 * MAX_K
  const tileRoom = Math.floor((device.limits.maxComputeWorkgroupStorageSize - takenBytes) / 4 / TILE_ROWS)
  const maxTileCount = Math.min(MAX_TILE_COUNT, tileRoom)
  if (k > MAX_K || featureCount > MAX_FEATURES || !hasSubgroups || maxTileCount < 1) return undefined

  const constantCount = Math.min(quadCount, Math.floor(CONSTANT_BYTES / 16 / k))
  const shader = {
    label: 'assign-narrow',
    sources: [...RUN_OFF_SOURCES, ...(follower?.shader.sources ?? []), source],
    constants: {
      ANCHORS: k,
      CONSTANT_QUADS: constantCount,
      MAX_TILES: maxTileCount,
      UNIFORM_SPACE: true,
      FOLLOWED: follower !== undefined,
      ...follower?.shader.constants,
    },
  }
  return {
    shaders: [shader],
    maxRunOffDistancesPerRow: 0.1,
    async assign({anchors, before, buffers}) {
      const allTiles = Math.ceil(chunk.rowCount / TILE_ROWS)
      const tileCount = Math.max(1, Math.min(maxTileCount, Math.floor(allTiles / MIN_WORKGROUP_COUNT)))
      const state = chunk.cached('nearest.scorer', `${points.id} ${k}`, (): Scoring => {
        const scorer = new Float32Array(4 * (1 + Math.ceil(k / 4) + k * quadCount) + MAX_K)
        return {scorer, buffer: chunk.buffer('scorer', scorer.byteLength)}
      })
      const {scorer, buffer} = state
      const wears = scorer.subarray(-MAX_K)
      const hasExpiries = before !== undefined && before.handle === state.scored?.handle
      if (hasExpiries) addWear(wears, driftsOf(anchors, before, featureCount))
      else wears.fill(0)
      state.scored = anchors
      new Uint32Array(scorer.buffer).set([tileCount, Number(hasExpiries)])
      writeScorer(scorer, points, anchors.value)
      chunk.gpu.write(buffer, scorer)
      const bindings = [
        buffers.anchors,
        buffers.counters,
        buffers.assignments,
        buffer,
        buffer,
        points.byRow('expiries'),
      ]
      const kernel = await points.bind(shader, [...bindings, ...(follower?.buffers ?? [])])
      const commands = chunk.commands()
      follower?.follows(commands)
      return commands.dispatch(kernel, Math.ceil(allTiles / tileCount))
    },
  }
}
