import {blameUser, evaluateUserModule, type UserModule, userFault} from '../../../primitives/user-code/module.ts'
import type {UserWgsl} from '../../../primitives/user-code/wgsl.ts'
import {decodeGenes, type Genome} from '../genome.ts'
import type {Scorer} from '../scorer.ts'

export type DataValue = number | number[] | number[][] | Float64Array | Float32Array | Int32Array | Uint32Array

/** Constants that a fitness function reads as `data.NAME`. */
export type ProblemData = Record<string, DataValue>

export interface UserObjective {
  kind: 'user'
  module: UserModule
  wgsl?: UserWgsl
  data: ProblemData
}

export type UserFitness = (genes: Float64Array, data: ProblemData) => number

/** The JavaScript fitness function, with its faults blamed on the user's file. */
function userFitness({module, data}: UserObjective): (genes: Float64Array) => number {
  const problem = evaluateUserModule(module) as {fitness?: UserFitness}
  return (genes) => {
    if (!problem.fitness) {
      const cure = 'Add fitness(genes, data) to the file, or run with --backend webgpu.'
      throw userFault(module.file, undefined, 'its fitness is in WGSL only, and this worker does not run WebGPU.', cure)
    }
    let fitness: unknown
    try {
      fitness = problem.fitness(genes, data)
    } catch (error) {
      throw blameUser(module, error)
    }
    if (typeof fitness === 'number') return fitness
    const found = fitness instanceof Promise ? 'a promise' : fitness === undefined ? 'nothing' : `a ${typeof fitness}`
    const cure = 'Return a number on every path: NaN for an individual that cannot be scored.'
    throw userFault(module.file, undefined, `fitness() returned ${found}.`, cure)
  }
}

export function userScorer(objective: UserObjective, genome: Genome): Scorer {
  const fitness = userFitness(objective)
  const genes = new Float64Array(genome.length)
  return {
    fitness(child): number {
      decodeGenes(genome, child, genes)
      return fitness(genes)
    },
  }
}
