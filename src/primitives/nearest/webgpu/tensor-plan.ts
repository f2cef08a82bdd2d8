// What the host decides for the tensor filter. Any choice here gives the same assignments.
import decideSource from '../../../../shaders/nearest/decide.wgsl'
import halveSource from '../../../../shaders/nearest/halve.wgsl'
import multiplySource from '../../../../shaders/nearest/multiply.wgsl'
import narrowSource from '../../../../shaders/nearest/multiply-narrow.wgsl'
import wideSource from '../../../../shaders/nearest/multiply-wide.wgsl'
import tensorSource from '../../../../shaders/nearest/tensor.wgsl'
import triageSource from '../../../../shaders/nearest/triage.wgsl'
import type {Gpu} from '../../../backends/webgpu/gpu.ts'
import type {Constants} from '../../../backends/webgpu/wgsl.ts'
import {exponentAbove} from '../../fixed-point.ts'
import {squaresBetween} from '../drift.ts'
import type {Anchors} from '../passes.ts'
import {RUN_OFF_SOURCES} from './filter.ts'
import {matrixUnit, type MatrixUnit} from './matrix-unit.ts'
import {ANCHORS_SOURCE, type GpuPoints, type Shader} from './points.ts'

/** Past this, the error bound would need wider margins than the shaders give it. */
const MAX_FEATURES = 4096
/** Rows of up to this many matrices stay in registers. */
const MAX_REGISTER_FRAGMENTS = 13
const CENTRE_SAMPLE_COUNT = 63
/** The farthest anchor gets about this norm. Rows may lie 64 times farther out before f16 loses them. */
const ANCHOR_NORM_BITS = 7

export interface TensorShape {
  /** The vec4u of an f16 copy. */
  octetCount: number
  tileRowCount: number
  tileAnchorCount: number
  /** The most tiles of anchors in a band. A wide kernel has a workgroup for each, and a narrow one for the band. */
  maxBand: number
  isWide: boolean
  shaders: Record<'multiply' | 'decide' | 'triage' | 'halveRows' | 'halveAnchors', Shader>
}

type Tiling = Omit<TensorShape, 'shaders'> & {source: string; constants: Constants}

export const roundUp = (count: number, step: number): number => Math.ceil(count / step) * step

function narrowTiling({device}: Gpu, {subgroup, side}: MatrixUnit, neededOctets: number): Tiling | undefined {
  const octetCount = roundUp(neededOctets, side / 8)
  const room = device.limits.maxComputeWorkgroupStorageSize / 16 - 32 * (octetCount | 1)
  const SUBGROUPS = [8, 4].find((count) => 9 * count * subgroup <= room)
  if (!SUBGROUPS || 8 * octetCount > MAX_REGISTER_FRAGMENTS * side) return undefined
  const tileRowCount = SUBGROUPS * subgroup
  const constants = {
    SUBGROUPS,
    FRAGMENTS: (8 * octetCount) / side,
    ANCHOR_LOADS: Math.ceil((32 * octetCount) / tileRowCount),
    PIECES: Math.ceil(octetCount / 8),
    PIECE_FRAGMENTS: 64 / side,
  }
  return {octetCount, tileRowCount, tileAnchorCount: 32, maxBand: 64, isWide: false, source: narrowSource, constants}
}

function wideTiling({isSoftware}: Gpu, {subgroup, side}: MatrixUnit, neededOctets: number): Tiling {
  // A software driver takes half a minute to compile the tile that suits a card.
  const [steps, panelOctets] = isSoftware ? [1, 2] : [2, 4]
  const [tileRowCount, tileAnchorCount] = [2 * steps * subgroup, 2 * steps * 32]
  const linesAtOnce = (4 * subgroup) / panelOctets
  const constants = {
    ROW_STEPS: steps,
    GROUPS: steps,
    ROW_SUBGROUPS: 2,
    ANCHOR_SUBGROUPS: 2,
    PANEL_FRAGMENTS: (8 * panelOctets) / side,
    ROW_LOADS: tileRowCount / linesAtOnce,
    ANCHOR_LOADS: tileAnchorCount / linesAtOnce,
  }
  const octetCount = roundUp(neededOctets, panelOctets)
  return {octetCount, tileRowCount, tileAnchorCount, maxBand: 16, isWide: true, source: wideSource, constants}
}

export function tensorShape({chunk: {gpu}, featureCount, quadCount}: GpuPoints): TensorShape | undefined {
  const unit = matrixUnit(gpu)
  if (!unit || featureCount > MAX_FEATURES) return undefined
  const {subgroup, side} = unit
  const neededOctets = Math.ceil(quadCount / 2) + 1
  const {source, constants, ...tiling} = narrowTiling(gpu, unit, neededOctets) ?? wideTiling(gpu, unit, neededOctets)
  const shader = (label: string, sources: string[], more?: Constants): Shader => ({
    label,
    sources: [tensorSource, ...sources],
    constants: {OCTETS: tiling.octetCount, ...more},
  })
  const matrices = {SUBGROUP: subgroup, SIDE: side, ROW_FRAGMENTS: subgroup / side, GROUP_FRAGMENTS: 32 / side}
  const shaders = {
    multiply: shader('multiply', [multiplySource, source], {...matrices, ...constants}),
    decide: shader('decide', [...RUN_OFF_SOURCES, decideSource], {AT_ONCE: 4, QUADS_AT_ONCE: 4}),
    triage: shader('triage', [triageSource]),
    halveRows: shader('halve-rows', [ANCHORS_SOURCE, halveSource], {OF_ROWS: true}),
    halveAnchors: shader('halve-anchors', [ANCHORS_SOURCE, halveSource], {OF_ROWS: false}),
  }
  return {...tiling, shaders}
}

const frames = new WeakMap<Anchors, Float32Array>()

/** The struct `Frame` of halve.wgsl. A good centre and scale leave few run-offs. */
export function frameOf({featureCount, quadCount}: GpuPoints, around: Anchors): Float32Array {
  const known = frames.get(around)
  if (known) return known
  const anchors = around.value
  const k = anchors.length / featureCount
  const sample = new Float32Array(Math.min(k, CENTRE_SAMPLE_COUNT))
  const frame = new Float32Array(4 + 4 * quadCount)
  const centre = frame.subarray(4)
  for (let feature = 0; feature < featureCount; feature++) {
    for (let at = 0; at < sample.length; at++)
      sample[at] = anchors[Math.floor((at * k) / sample.length) * featureCount + feature]
    centre[feature] = sample.sort()[sample.length >> 1]
  }
  let reach = 0
  for (let start = 0; start < anchors.length; start += featureCount)
    reach = Math.max(reach, squaresBetween(anchors, start, centre, 0, featureCount))
  frame[0] = 2 ** Math.min(40, ANCHOR_NORM_BITS - exponentAbove(Math.sqrt(reach)))
  frames.set(around, frame)
  return frame
}

export interface Split {
  movers: number[]
  restDrift: number
}

/** A device's chunks all ask about the same drifts. */
const splits = new WeakMap<Float32Array, Split | undefined>()

/**
 * The movers of triage.wgsl, and the most that any other anchor moved. A few anchors move far more than the rest, and comparing
 * every row with those is cheaper than letting them spoil every bound. Undefined where too many are new.
 */
export function chooseMovers(drifts: Float32Array, tileSize: number): Split | undefined {
  if (!splits.has(drifts)) splits.set(drifts, splitOf(drifts, tileSize))
  return splits.get(drifts)
}

function splitOf(drifts: Float32Array, tileSize: number): Split | undefined {
  const k = drifts.length
  const sorted = drifts.slice()
  // Floats that are not negative sort as their bits do, and integers sort faster.
  new Uint32Array(sorted.buffer).sort()
  const changedCount = k - 1 - sorted.lastIndexOf(0)
  const hasNew = sorted[k - 1] === Infinity
  if (hasNew && changedCount === k) return undefined
  const takesAll = hasNew || (k > tileSize && changedCount <= Math.max(tileSize, k / 2))
  const restDrift = takesAll ? 0 : sorted[k - 1 - tileSize * Math.floor(k / 8 / tileSize)]
  const movers: number[] = []
  for (let anchor = 0; anchor < k; anchor++) if (drifts[anchor] > restDrift) movers.push(anchor)
  return {movers, restDrift}
}
