import {inBatches} from '../../backends/cpu/batches.ts'
import type {CpuChunk} from '../../backends/cpu/chunk.ts'
import {passKernel} from '../../core/backend.ts'
import {TOTAL_BYTES, TOTAL_WORDS} from '../fixed-point.ts'
import {CpuPoints} from '../nearest/cpu/points.ts'
import {MOMENT_COUNT, momentsPass} from './moments.ts'

export const kernels = [
  passKernel(momentsPass, (chunk: CpuChunk, {space, centres}) => {
    const points = new CpuPoints(chunk, space)
    const {featureCount, pointLength} = points
    const address = points.writePoints(centres)
    const sums = chunk.allocate(MOMENT_COUNT * pointLength * 8)
    const totals = chunk.allocate(MOMENT_COUNT * featureCount * TOTAL_BYTES)
    const sweeps = points.sweeps()
    inBatches(0, chunk.rowCount, (from, to) => {
      sweeps.sumMoments(from, to, address, sums)
      sweeps.flush(sums, pointLength, totals, 1, MOMENT_COUNT, MOMENT_COUNT, featureCount)
    })
    return chunk.view(Uint32Array, totals, MOMENT_COUNT * featureCount * TOTAL_WORDS).slice()
  }),
]
