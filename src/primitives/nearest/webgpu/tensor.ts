import assignSource from '../../../../shaders/nearest/assign-tensor.wgsl'
import wideSource from '../../../../shaders/nearest/assign-tensor-wide.wgsl'
import candidatesSource from '../../../../shaders/nearest/candidates.wgsl'
import halveSource from '../../../../shaders/nearest/halve.wgsl'
import shapeSource from '../../../../shaders/nearest/tensor-shape.wgsl'
import {paddedRowCount} from '../../../backends/webgpu/chunk.ts'
import type {Gpu} from '../../../backends/webgpu/gpu.ts'
import {exponentAbove} from '../../fixed-point.ts'
import {type Filter, RUN_OFF_SOURCES} from './filter.ts'
import {ANCHORS_SOURCE, type GpuPoints, type Shader} from './points.ts'

/** Past this, the error bound would need wider margins than the shaders give it. */
const MAX_FEATURES = 4096
/** Rows of up to this many matrices stay in registers. Wider ones pass in panels, against a larger tile. */
const MAX_PANEL_FRAGMENTS = 13
const WIDE_PANEL_FRAGMENTS = 2
const WIDE_TILE_FRAGMENTS = 8
const CENTRE_SAMPLE_COUNT = 63
/** The farthest anchor gets about this norm. Rows may lie 64 times farther out before f16 loses them. */
const ANCHOR_NORM_BITS = 7

interface MatrixInfo {
  subgroupMinSize: number
  subgroupMaxSize: number
  subgroupMatrixConfigs?: Iterable<{
    componentType: string
    resultComponentType: string
    M: number
    N: number
    K: number
  }>
}

/** The subgroup's size, and the side of square f16 matrices that it multiplies into f32. */
function matrixUnit({device, adapterInfo}: Gpu): {subgroup: number; side: number} | undefined {
  const {subgroupMinSize, subgroupMaxSize: subgroup, subgroupMatrixConfigs = []} = adapterInfo as unknown as MatrixInfo
  const features = ['shader-f16', 'subgroups', 'chromium-experimental-subgroup-matrix']
  if (!features.every((name) => device.features.has(name)) || subgroupMinSize !== subgroup) return undefined
  const squares = [...subgroupMatrixConfigs].filter(
    ({componentType, resultComponentType, M, N, K}) =>
      componentType === 'f16' && resultComponentType === 'f32' && M === N && N === K,
  )
  const side = [16, 8].find((size) => subgroup % size === 0 && squares.some(({M}) => M === size))
  return side && subgroup <= 32 ? {subgroup, side} : undefined
}

/** The struct `Frame` of halve.wgsl. Any centre and scale give the same assignments; good ones leave few run-offs. */
function frameOf(points: GpuPoints, anchors: Float32Array): Float32Array {
  const {featureCount, quadCount} = points
  const k = anchors.length / featureCount
  const sample = new Float32Array(Math.min(k, CENTRE_SAMPLE_COUNT))
  const frame = new Float32Array(4 + 4 * quadCount)
  const centre = frame.subarray(4)
  for (let feature = 0; feature < featureCount; feature++) {
    for (const at of sample.keys()) sample[at] = anchors[Math.floor((at * k) / sample.length) * featureCount + feature]
    centre[feature] = sample.sort()[sample.length >> 1]
  }
  let reach = 0
  for (let start = 0; start < anchors.length; start += featureCount) {
    let squares = 0
    for (let feature = 0; feature < featureCount; feature++)
      squares += (anchors[start + feature] - centre[feature]) ** 2
    reach = Math.max(reach, squares)
  }
  frame[0] = 2 ** Math.min(40, ANCHOR_NORM_BITS - exponentAbove(Math.sqrt(reach)))
  return frame
}

export function tensorFilter(points: GpuPoints, k: number): Filter | undefined {
  const {chunk, featureCount, quadCount} = points
  const {gpu} = chunk
  const unit = matrixUnit(gpu)
  if (!unit || featureCount > MAX_FEATURES) return undefined
  const {subgroup, side} = unit
  const columnCount = 8 * Math.ceil(quadCount / 2) + 8
  const isOnePanel = columnCount <= MAX_PANEL_FRAGMENTS * side
  const panelFragments = isOnePanel ? Math.ceil(columnCount / side) : WIDE_PANEL_FRAGMENTS
  const panels = Math.ceil(columnCount / (panelFragments * side))
  const tile = isOnePanel ? 32 : WIDE_TILE_FRAGMENTS * side
  const stageLength = tile * (((panelFragments * side) / 8) | 1)
  const room = gpu.device.limits.maxComputeWorkgroupStorageSize / 16 - stageLength
  const subgroups = [8, 4].find((count) => 9 * count * subgroup <= room)
  if (!subgroups) return undefined
  const lanes = subgroups * subgroup

  const layout = {SIDE: side, TILE: tile, PANELS: panels, PANEL_FRAGMENTS: panelFragments}
  const halving = (ofRows: boolean): Shader => ({
    label: ofRows ? 'halve-rows' : 'halve-anchors',
    sources: [ANCHORS_SOURCE, shapeSource, halveSource],
    constants: {...layout, OF_ROWS: ofRows},
  })
  const assigning: Shader = {
    label: 'assign-tensor',
    sources: [...RUN_OFF_SOURCES, shapeSource, candidatesSource, isOnePanel ? assignSource : wideSource],
    constants: {
      ...layout,
      SUBGROUP: subgroup,
      SUBGROUPS: subgroups,
      ROW_FRAGMENTS: subgroup / side,
      GROUP_FRAGMENTS: 32 / side,
      GROUPS: tile / 32,
      STAGE_LOADS: Math.ceil(stageLength / lanes),
    },
  }

  /** The rows' f16 copy is made once, around the first anchors that come. */
  async function halvedRows(anchors: Float32Array): Promise<{frame: GPUBuffer; halves: GPUBuffer} | undefined> {
    const bytes = paddedRowCount(chunk.rowCount) * panels * panelFragments * side * 2
    const copy = chunk.cached(
      'nearest.halves',
      `${bytes} ${points.space.slots.join()} ${points.space.factors.join()}`,
      () => ({
        frame: chunk.buffer('frame', frameOf(points, anchors)),
        halves: chunk.spareBuffer('f16 rows', bytes),
        isFilled: false,
      }),
    )
    const halves = await copy.halves
    if (halves && !copy.isFilled) {
      const kernel = await points.bind(halving(true), [undefined, copy.frame, halves])
      await chunk
        .commands()
        .dispatch(kernel, Math.ceil(chunk.rowCount / tile))
        .finish()
      copy.isFilled = true
    }
    return halves && {frame: copy.frame, halves}
  }

  return {
    shaders: [assigning, halving(true), halving(false)],
    maxRunOffDistancesPerRow: k / 32,
    async prepare({anchors, anchorCount, counters, assignments}, first) {
      const rows = await halvedRows(first)
      if (!rows) return undefined
      const tileCount = Math.ceil(k / tile)
      const {halves, errors} = chunk.cached('nearest.anchor-halves', `${panels} ${stageLength} ${k}`, () => ({
        // The shader fetches one stage ahead.
        halves: chunk.buffer('f16 anchors', 16 * ((tileCount * panels + 1) * stageLength + lanes)),
        errors: chunk.buffer('anchor errors', (16 * tileCount * tile) / 32),
      }))
      gpu.write(rows.frame, Uint32Array.of(k), 4)
      const halve = gpu.bind(await points.compile(halving(false)), [
        undefined,
        undefined,
        anchors,
        rows.frame,
        halves,
        errors,
      ])
      const assign = await points.bind(assigning, [
        anchors,
        counters,
        assignments,
        rows.halves,
        halves,
        errors,
        anchorCount,
      ])
      return (commands) =>
        void commands
          .clear(errors)
          .dispatch(halve, tileCount)
          .dispatch(assign, Math.ceil(chunk.rowCount / lanes))
    },
  }
}
