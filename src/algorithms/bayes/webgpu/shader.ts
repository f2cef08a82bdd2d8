import cells from '../../../../shaders/bayes/cells.wgsl'
import keys from '../../../../shaders/quantiles/keys.wgsl'
import grid from '../../../../shaders/shared/grid.wgsl'
import rows from '../../../../shaders/shared/rows.wgsl'
import type {GpuChunk} from '../../../backends/webgpu/chunk.ts'
import type {Constants} from '../../../backends/webgpu/wgsl.ts'
import {foldsOfRows} from '../../../primitives/classifiers/folds.ts'
import type {Fold} from '../kernels.ts'

/** Compiles a shader that reads this chunk's rows. */
export function bayesPipeline(
  {gpu, quadCount}: GpuChunk,
  name: string,
  constants: Constants,
  ...sources: string[]
): Promise<GPUComputePipeline> {
  return gpu.specialized(`bayes/${name}`, {QUADS: quadCount, ...constants}, grid, rows, keys, cells, ...sources)
}

/** Binding 5 of shaders/bayes/labels.wgsl, ready for this fold. */
export function foldBuffer(chunk: GpuChunk, fold: Fold | undefined): GPUBuffer | undefined {
  if (!fold) return undefined
  const buffer = chunk.cached('bayes.folds', fold.folds.key, () => {
    // These hold bindings of the buffer that this one replaces.
    for (const name of ['bayes.sum-moments', 'bayes.sum-fine-moments']) chunk.forget(name)
    const folds = foldsOfRows(chunk, fold.folds)
    const created = chunk.buffer('folds', 4 + folds.length)
    chunk.gpu.write(created, folds, 4)
    return created
  })
  chunk.gpu.write(buffer, Uint32Array.of(fold.index))
  return buffer
}
