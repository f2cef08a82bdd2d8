import {type Chunk, type Kernel, passKernel} from '../../../core/backend.ts'
import {evolvePass, type Setup} from '../kernel.ts'
import {checkHostMemory} from '../memory.ts'
import {ReferenceGroup} from '../reference.ts'
import type {Scorer} from '../scorer.ts'
import {HeldIslands} from '../held-islands.ts'

/** Breeds on the CPU, and leaves the fitness to the backend. */
export function evolveKernel<AnyChunk extends Chunk>(
  scorerFor: (chunk: AnyChunk, setup: Setup) => Scorer,
): Kernel<AnyChunk> {
  const holdIslands = (chunk: AnyChunk): HeldIslands =>
    new HeldIslands(async (setup, newcomers) => {
      const groupSize = checkHostMemory(setup, newcomers.length)
      const scorer = chunk.cached('genetic scorer', '', () => scorerFor(chunk, setup))
      return Array.from(
        {length: Math.ceil(newcomers.length / groupSize)},
        (_, at) => new ReferenceGroup(setup, newcomers.slice(at * groupSize, (at + 1) * groupSize), scorer),
      )
    })
  return passKernel(evolvePass, (chunk, parameters) =>
    chunk.cached('genetic', '', () => holdIslands(chunk)).evolve(parameters),
  )
}
