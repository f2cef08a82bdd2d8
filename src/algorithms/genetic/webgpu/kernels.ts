// Finds room on the device for arriving islands.

import type {GpuChunk} from '../../../backends/webgpu/chunk.ts'
import {passKernel} from '../../../core/backend.ts'
import {UserError} from '../../../core/errors.ts'
import {abbreviated} from '../../../core/terminal-text.ts'
import {GAP_STEP_COUNT, gapSteps, gapThresholds} from '../draws.ts'
import {evolvePass, LONGEST_PASS, type Setup, STATISTIC_COUNT} from '../kernel.ts'
import {populationTooLarge} from '../memory.ts'
import {HeldIslands, type IslandGroup, type Newcomer} from '../held-islands.ts'
import {DeviceGroup, type Plan} from './group.ts'
import {deviceProblem} from './problems.ts'
import {compileProgram, type Shape, shapeOf} from './program.ts'

/** As `Tables` in breed.wgsl. */
function tableWords({genome, mutationRate}: Setup): Uint32Array {
  const words = new Uint32Array(GAP_STEP_COUNT + 3 * genome.length)
  words.set(gapSteps(mutationRate, genome.length) ?? [])
  words.set(gapThresholds(mutationRate, genome.length), GAP_STEP_COUNT)
  if ('min' in genome) {
    for (const [at, bounds] of [genome.min, genome.max].entries()) {
      words.set(
        new Uint32Array(bounds.buffer, bounds.byteOffset, bounds.length),
        GAP_STEP_COUNT + (1 + at) * genome.length,
      )
    }
  }
  return words
}

/** For one island: its records twice, and its scratch words. */
function bufferBytes({capacity, recordWordCount, scratchWordCount, isInPlace}: Shape): number[] {
  return [recordWordCount, recordWordCount, isInPlace ? scratchWordCount : 0].map((count) => capacity * count * 4)
}

async function planFor(chunk: GpuChunk, setup: Setup): Promise<Plan> {
  const problem = deviceProblem(setup)
  const shape = shapeOf(setup, problem)
  const islandBytes = Math.max(...bufferBytes(shape))
  const {maxBindingBytes} = chunk.gpu
  if (islandBytes > maxBindingBytes) {
    throw new UserError(
      `Each island needs a buffer of ${abbreviated(islandBytes)}B, and the device binds at most ${abbreviated(maxBindingBytes)}B.`,
      {code: 'too-large', cure: 'Give a smaller --population or more --islands.'},
    )
  }
  const program = await compileProgram(chunk.gpu, setup, shape, problem)
  return chunk.cached('genetic tables', '', () => ({
    setup,
    shape,
    program,
    tables: chunk.buffer('tables', tableWords(setup)),
    data: chunk.buffer('constants', program.dataWords),
  }))
}

async function openGroups(
  chunk: GpuChunk,
  setup: Setup,
  newcomers: Newcomer[],
  generation: number,
): Promise<IslandGroup[]> {
  const plan = await planFor(chunk, setup)
  const {device, maxBindingBytes} = chunk.gpu
  const sizes = bufferBytes(plan.shape)
  const statisticBytes = LONGEST_PASS * STATISTIC_COUNT * 4
  const groupSize = Math.floor((maxBindingBytes - 16) / Math.max(...sizes, statisticBytes)) || 1
  const tooLarge = (): Error =>
    populationTooLarge(setup, newcomers.length * (sizes[0] + sizes[1] + sizes[2]), 'the GPU has no such room')
  const groups: DeviceGroup[] = []
  for (let first = 0; first < newcomers.length; first += groupSize) {
    const members = newcomers.slice(first, first + groupSize)
    const islands = members.map(({island}) => island)
    chunk.cached(`genetic room ${islands[0]}`, '', () => {
      if (!sizes.every((bytes) => chunk.reserve(bytes * members.length))) throw tooLarge()
    })
    // Binding a buffer that was refused is a validation error, which would hide the cause.
    device.pushErrorScope('validation')
    device.pushErrorScope('out-of-memory')
    const group = chunk.cached(`genetic group ${islands[0]}`, '', () => new DeviceGroup(chunk, plan, islands))
    const [refusal, fault] = await Promise.all([device.popErrorScope(), device.popErrorScope()])
    if (refusal) throw tooLarge()
    if (fault) throw new Error(`WebGPU: ${fault.message}`)
    groups.push(group)
  }
  for (const [at, group] of groups.entries()) {
    await group.takeIn(newcomers.slice(at * groupSize, (at + 1) * groupSize), generation)
  }
  return groups
}

export const kernels = [
  passKernel(evolvePass, (chunk: GpuChunk, parameters) =>
    chunk
      .cached('genetic', '', () => new HeldIslands((...arrival) => openGroups(chunk, ...arrival)))
      .evolve(parameters),
  ),
]
