import source from '../../../../shaders/kmeans/choose.wgsl'
import type {GpuChunk} from '../../../backends/webgpu/chunk.ts'
import {specialize} from '../../../backends/webgpu/wgsl.ts'
import type {ChoiceParameters} from '../kernels.ts'

const MAX_TRIALS = 16
/** Keeps each submission well under a driver's patience. */
const STEPS_PER_SUBMISSION = 128

export async function chooseCandidates(chunk: GpuChunk, parameters: ChoiceParameters): Promise<number[]> {
  const {points, weights, first, trialCount, draws} = parameters
  const {gpu} = chunk
  const compiling = [true, false].map((TRYING) =>
    gpu.pipeline(TRYING ? 'choose-try' : 'choose-pick', specialize({TRYING}, source)),
  )
  const featureCount = points.length / weights.length
  const count = 64 * Math.ceil(weights.length / 64)
  const quadCount = 4 * Math.ceil(featureCount / 16)
  const byQuad = new Float32Array(4 * quadCount * count)
  for (let candidate = 0, at = 0; candidate < weights.length; candidate++) {
    for (let feature = 0; feature < featureCount; feature++) {
      byQuad[4 * ((feature >> 2) * count + candidate) + (feature & 3)] = points[at++]
    }
  }
  const k = draws.length / trialCount + 1
  const course = Uint32Array.of(count, quadCount, trialCount, 0, 0, ...new Uint32Array(MAX_TRIALS).fill(first))
  const state = [
    chunk.buffer('seeding course', course),
    chunk.buffer('candidate costs', 8 * trialCount * count),
    chunk.buffer('candidate sums', (4 * trialCount * count) / 64),
  ]
  const [weightBuffer, drawBuffer] = [chunk.buffer('weights', 4 * count), chunk.buffer('draws', 4 * k * trialCount)]
  gpu.write(weightBuffer, weights)
  gpu.write(drawBuffer, draws)
  const chosen = chunk.buffer('chosen candidates', 4 * k)
  const [tryPipeline, pickPipeline] = await Promise.all(compiling)
  const trying = gpu.bind(tryPipeline, [...state, chunk.buffer('candidates', byQuad), weightBuffer])
  const picking = gpu.bind(pickPipeline, [...state, drawBuffer, chosen])

  for (let start = 0; start < k; start += STEPS_PER_SUBMISSION) {
    const commands = chunk.commands()
    for (let step = start; step < Math.min(k, start + STEPS_PER_SUBMISSION); step++) {
      commands.dispatch(trying, [count / 64, trialCount]).dispatch(picking, 1)
    }
    await commands.finish()
  }
  const [bytes] = await chunk.commands().finish({buffer: chosen, bytes: 4 * k})
  return [...new Uint32Array(bytes)]
}
