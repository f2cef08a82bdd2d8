import {type Chunk, type Kernel, passKernel} from '../../../core/backend.ts'
import {evolvePass, type Setup} from '../kernel.ts'
import {checkHostMemory} from '../memory.ts'
import {ReferenceGroup, type ScoreRecords} from '../reference.ts'
import type {Scorer} from '../scorer.ts'
import {HeldIslands} from '../held-islands.ts'

export type Scoring = [Scorer, ScoreRecords?]

/** Breeds in plain JavaScript, and leaves the fitness to the backend. */
export function evolveKernel<AnyChunk extends Chunk>(
  scoringOf: (chunk: AnyChunk, setup: Setup) => Scoring,
): Kernel<AnyChunk> {
  const holdIslands = (chunk: AnyChunk): HeldIslands =>
    new HeldIslands(async (setup, newcomers) => {
      checkHostMemory(setup, newcomers.length)
      const scoring = chunk.cached('genetic scorer', '', () => scoringOf(chunk, setup))
      return [new ReferenceGroup(setup, newcomers, ...scoring)]
    })
  return passKernel(evolvePass, (chunk, parameters) =>
    chunk.cached('genetic', '', () => holdIslands(chunk)).evolve(parameters),
  )
}
