import {evolvePass} from '../../../algorithms/genetic/kernel.ts'
import {checkHostMemory} from '../../../algorithms/genetic/memory.ts'
import {scorerOf} from '../../../algorithms/genetic/objective.ts'
import {ReferenceGroup} from '../../../algorithms/genetic/reference.ts'
import {HeldIslands} from '../../../algorithms/genetic/units.ts'
import {type Chunk, passKernel} from '../../types.ts'

function holdIslands(chunk: Chunk): HeldIslands {
  return new HeldIslands(async (setup, newcomers) => {
    checkHostMemory(setup, newcomers.length)
    const scorer = chunk.cached('genetic scorer', '', () => scorerOf(setup.objective, setup.genome))
    return [new ReferenceGroup(setup, newcomers, scorer)]
  })
}

export const kernels = [
  passKernel(evolvePass, (chunk: Chunk, parameters) =>
    chunk.cached('genetic', '', () => holdIslands(chunk)).evolve(parameters),
  ),
]
