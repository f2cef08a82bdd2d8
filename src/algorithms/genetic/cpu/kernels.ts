import {scorerOf} from '../objective.ts'
import {evolveKernel} from './evolve.ts'

export const kernels = [evolveKernel((_, {objective, genome}) => [scorerOf(objective, genome)])]
