import source from '../../../../shaders/kmeans/choose.wgsl'
import type {Gpu} from '../../../backends/webgpu/gpu.ts'
import type {GpuPoints} from '../../../primitives/nearest/webgpu/points.ts'
import type {Choice} from '../kernels.ts'

/** As in the shader. */
const MAX_BATCH_TRIALS = 256
const SLICE_STEP = 512
const MAX_SLICE_COUNT = 128
const MAX_DISTANCE_BYTES = 2 ** 26
/** Keeps each submission well under a driver's patience. */
const BATCHES_PER_SUBMISSION = 16
/** Above any cost, while a sum of them stays finite. */
const UNCHOSEN_COST = 1e30
/** The alignment of a uniform binding, in words. */
const PLAN_WORDS = 64

export const choosingPipelines = (gpu: Gpu): Promise<GPUComputePipeline>[] =>
  ['DRAWS', 'MEASURES', 'STEPS'].map((stage, _, stages) =>
    gpu.specialized(
      `choose-${stage.toLowerCase()}`,
      Object.fromEntries(stages.map((name) => [name, name === stage])),
      source,
    ),
  )

/** `candidates` are vec4f[candidate][quad]. */
export async function chooseCandidates(points: GpuPoints, choice: Choice, candidates: GPUBuffer): Promise<number[]> {
  const {weights, first, trialCount, draws} = choice
  const {chunk, quadCount} = points
  const {gpu} = chunk
  const k = draws.length / trialCount + 1
  const sliceLength = SLICE_STEP * Math.ceil(weights.length / SLICE_STEP / MAX_SLICE_COUNT)
  const sliceCount = Math.ceil(weights.length / sliceLength)
  const count = sliceCount * sliceLength
  const stepCount = Math.max(1, Math.floor(Math.min(MAX_BATCH_TRIALS, MAX_DISTANCE_BYTES / 4 / count) / trialCount))

  const planWords = new Uint32Array(PLAN_WORDS * (stepCount + 1))
  for (let position = 0; position <= stepCount; position++) {
    planWords.set(
      [position, stepCount, trialCount, k, count, sliceCount, quadCount, weights.length],
      PLAN_WORDS * position,
    )
  }
  // The first batch holds the first candidate alone, and is stale after one step.
  const start = new Uint32Array(3 + MAX_BATCH_TRIALS + k).fill(first, 3)
  new Float32Array(start.buffer)[2] = 2 ** 127
  const [plans, course] = [chunk.buffer('seeding plans', planWords), chunk.buffer('seeding course', start)]
  const costs = chunk.buffer('candidate costs', new Float32Array(count).fill(UNCHOSEN_COST))
  const sums = chunk.buffer('candidate sums', 4 * 2 * 16 * sliceCount)
  const distances = chunk.buffer('trial distances', 4 * stepCount * trialCount * count)
  const weighing = chunk.buffer('weights', 4 * count)
  gpu.write(weighing, weights)
  const planAt = (position: number): GPUBufferBinding => ({buffer: plans, offset: 4 * PLAN_WORDS * position, size: 32})
  const [drawing, measuring, stepping] = await Promise.all(choosingPipelines(gpu))
  const none = undefined
  const draw = gpu.bind(drawing, [planAt(0), course, costs, sums, none, none, none, chunk.buffer('draws', draws)])
  const measure = gpu.bind(measuring, [planAt(0), course, none, none, distances, candidates, weighing])
  const steps = Array.from({length: stepCount + 1}, (_, at) =>
    gpu.bind(stepping, [planAt(at), course, costs, sums, distances]),
  )

  for (let chosenCount = 0; chosenCount < k; ) {
    const commands = chunk.commands()
    for (let batch = 0; batch < Math.min(BATCHES_PER_SUBMISSION, 1 + (k - chosenCount) / stepCount); batch++) {
      if (chosenCount + batch > 0) commands.dispatch(draw, 1)
      commands.dispatch(measure, [count / 64, Math.ceil((stepCount * trialCount) / 64)])
      for (const step of steps) commands.dispatch(step, sliceCount)
    }
    const [bytes] = await commands.finish({buffer: course, bytes: 4})
    chosenCount = new Uint32Array(bytes)[0]
  }
  const [bytes] = await chunk.commands().finish({buffer: course, offset: 4 * (3 + MAX_BATCH_TRIALS), bytes: 4 * k})
  return [...new Uint32Array(bytes)]
}
