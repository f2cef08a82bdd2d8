import {scorerOf} from '../objective.ts'
import {eaxKernels} from './eax.ts'
import {evolveKernel} from './evolve.ts'

export const kernels = [evolveKernel((_, {objective, genome}) => scorerOf(objective, genome)), ...eaxKernels]
