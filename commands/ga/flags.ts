// The flags that the genetic commands share.
import {Args, Flags, type Interfaces} from '@oclif/core'
import {CROSSOVERS, MUTATIONS, SELECTIONS} from '../../src/algorithms/genetic/operators.ts'
import type {Tuning} from '../../src/algorithms/genetic/settings.ts'
import {countFlag, durationFlag, numberFlag} from '../shared/flag-values.ts'
import {checkpointFlags, jobFlags} from '../shared/job-flags.ts'

export const problemArgument = (what: string): Interfaces.Arg<string | undefined> =>
  Args.string({description: `${what} Stdin by default.`, ignoreStdin: true})

const breeding = {helpGroup: 'BREEDING'}
const share = {...breeding, helpValue: 'P', min: 0, max: 1}
const stopping = {helpGroup: 'STOPPING'}

export const geneticFlags = {
  population: countFlag({
    ...breeding,
    min: 2,
    summary: 'Individuals on all islands together. Scales with the problem by default.',
  }),
  islands: countFlag({
    ...breeding,
    min: 1,
    summary: 'Populations that evolve apart, and can lie on different hosts. 16 by default; 1 with eax.',
  }),
  'migration-interval': countFlag({
    ...breeding,
    min: 1,
    summary: 'Generations between migrations round the ring of islands. 20 by default; 2 with eax.',
  }),
  selection: Flags.option({options: SELECTIONS})({
    ...breeding,
    summary: 'How parents are chosen. tournament by default.',
  }),
  'tournament-size': countFlag({
    ...breeding,
    min: 1,
    summary: 'Individuals in a tournament. 2 by default; 4 with blend.',
  }),
  'truncation-share': numberFlag({
    ...share,
    summary: 'The best share of an island that truncation lets breed. 0.25 by default.',
  }),
  elite: countFlag({...breeding, summary: "How many of each island's best live on unchanged. 1 by default."}),
  crossover: Flags.option({options: CROSSOVERS})({
    ...breeding,
    summary: 'How two parents are mixed. The default follows the genome, and is eax for tours.',
  }),
  'crossover-rate': numberFlag({...share, summary: 'The share of children with two parents. 0.9 by default.'}),
  mutation: Flags.option({options: MUTATIONS})({
    ...breeding,
    summary: 'How a child is changed. The default follows the genome.',
  }),
  'mutation-rate': numberFlag({
    ...share,
    summary: 'The chance for each gene; with swap and inversion, for each child.',
  }),
  'mutation-scale': numberFlag({
    ...share,
    summary: "A gaussian step's deviation, as a share of the gene's range. 0.1 by default.",
  }),
  generations: countFlag({...stopping, summary: 'Stop after this many generations.'}),
  'stop-fitness': numberFlag({...stopping, helpValue: 'X', summary: 'Stop at a fitness this good or better.'}),
  stall: countFlag({
    ...stopping,
    min: 1,
    summary: 'Stop after this many generations without a gain. The default when no limit is given.',
  }),
  'time-limit': durationFlag({...stopping, summary: 'Stop after this long, such as 30s or 10m.'}),
  history: Flags.string({
    helpGroup: 'OUTPUT',
    helpValue: 'OUT',
    summary: 'Write the best and the mean fitness of each generation to this table.',
  }),
  ...jobFlags,
  ...checkpointFlags,
}

export type GeneticFlags = Interfaces.InferredFlags<typeof geneticFlags>

export function tuningOf(flags: GeneticFlags): Tuning {
  const {population, islands, selection, elite, crossover, mutation, generations, stall} = flags
  return {
    population,
    islands,
    selection,
    elite,
    crossover,
    mutation,
    generations,
    stall,
    migrationInterval: flags['migration-interval'],
    tournamentSize: flags['tournament-size'],
    truncationShare: flags['truncation-share'],
    crossoverRate: flags['crossover-rate'],
    mutationRate: flags['mutation-rate'],
    mutationScale: flags['mutation-scale'],
    stopFitness: flags['stop-fitness'],
    timeLimitMs: flags['time-limit'],
  }
}
