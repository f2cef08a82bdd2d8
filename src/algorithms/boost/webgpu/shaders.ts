import addTrees from '../../../../shaders/boost/add-trees.wgsl'
import binRows from '../../../../shaders/boost/bin-rows.wgsl'
import gradients from '../../../../shaders/boost/gradients.wgsl'
import histogram from '../../../../shaders/boost/histogram.wgsl'
import labels from '../../../../shaders/boost/labels.wgsl'
import measure from '../../../../shaders/boost/measure.wgsl'
import route from '../../../../shaders/boost/route.wgsl'
import tally from '../../../../shaders/boost/tally.wgsl'
import task from '../../../../shaders/boost/task.wgsl'
import toFloats from '../../../../shaders/boost/to-floats.wgsl'
import walk from '../../../../shaders/boost/walk.wgsl'
import bins from '../../../../shaders/quantiles/bins.wgsl'
import keys from '../../../../shaders/quantiles/keys.wgsl'
import grid from '../../../../shaders/shared/grid.wgsl'
import localTotals from '../../../../shaders/shared/local-totals.wgsl'
import rows from '../../../../shaders/shared/rows.wgsl'
import totals from '../../../../shaders/shared/totals.wgsl'
import type {GpuChunk} from '../../../backends/webgpu/chunk.ts'
import {MOST_LOSS, MOST_NODES, TOTAL_ONE} from '../kernels.ts'
import {MOST_CLASSES} from '../model.ts'
import {EXP_TABLE_LENGTH, IS_COUNTED, IS_TEXT, NONE, UNSEEN} from '../packing.ts'

export const STRIPE_ROWS = 4096

const SOURCES = {
  'bin-rows': [rows, keys, bins, binRows],
  'add-trees': [walk, addTrees],
  tally: [rows, totals, localTotals, task, labels, tally],
  measure: [rows, totals, localTotals, task, labels, gradients, measure],
  route: [task, walk, route],
  histogram: [rows, task, labels, gradients, histogram],
  'to-floats': [task, toFloats],
}

export type ShaderName = keyof typeof SOURCES
export const SHADER_NAMES = Object.keys(SOURCES) as ShaderName[]

/** Only the rows' width specialises a shader, so all can compile before the bins are known. */
export function boostPipeline({gpu, quadCount}: GpuChunk, name: ShaderName): Promise<GPUComputePipeline> {
  const constants = {
    QUADS: quadCount,
    LANES: Math.min(512, gpu.device.limits.maxComputeInvocationsPerWorkgroup),
    LOCAL_TOTALS: name === 'tally' ? 3 * MOST_CLASSES : 4,
    STRIPE_ROWS,
    MOST_NODES,
    MOST_LOSS,
    TOTAL_ONE,
    EXP_TABLE_LENGTH,
    IS_TEXT,
    IS_COUNTED,
    UNSEEN,
    NONE,
  }
  return gpu.specialized(`boost/${name}`, constants, grid, ...SOURCES[name])
}
