// The flags and the output that the genetic commands share.
import {Args, Flags, type Interfaces} from '@oclif/core'
import type {StopReason} from '../../src/algorithms/genetic/evolve.ts'
import {CROSSOVERS, MUTATIONS, SELECTIONS} from '../../src/algorithms/genetic/operators.ts'
import type {ProblemTable} from '../../src/algorithms/genetic/problems/table.ts'
import type {Tuning} from '../../src/algorithms/genetic/settings.ts'
import type {GeneticOptions, GeneticResult, History} from '../../src/algorithms/genetic/solve.ts'
import {csvLine, guardingFormulas} from '../../src/output/csv.ts'
import {withOptionalOutput} from '../../src/output/sink.ts'
import {countOf, printable} from '../../src/output/terminal-text.ts'
import {GpumineCommand} from '../shared/command.ts'
import {countFlag, durationFlag, numberFlag} from '../shared/flag-values.ts'
import {checkpointFlags, checkpointOptions, jobFlags, jobOptions} from '../shared/job-flags.ts'

export const problemArgument = (what: string): Interfaces.Arg<string | undefined> =>
  Args.string({description: `${what} Stdin by default.`, ignoreStdin: true})

const tableCsv = ({names, rows}: ProblemTable): string => [names, ...rows].map(csvLine).join('')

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
    summary: 'Populations that evolve apart, and can lie on different hosts. 16 by default.',
  }),
  'migration-interval': countFlag({
    ...breeding,
    min: 1,
    summary: 'Generations between migrations round the ring of islands. 20 by default.',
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
    summary: 'How two parents are mixed. The default follows the genome.',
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
    summary: 'Write the best and the mean fitness of each generation here, as CSV.',
  }),
  ...jobFlags,
  ...checkpointFlags,
}

type GeneticFlags = Interfaces.InferredFlags<typeof geneticFlags>

function tuningOf(flags: GeneticFlags): Tuning {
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

function historyCsv({best, mean}: History): string {
  const cell = (value: number): string => (Number.isNaN(value) ? '' : String(value))
  return `generation,best,mean\n${best.map((value, at) => `${at},${cell(value)},${cell(mean[at])}\n`).join('')}`
}

const ENDINGS: Record<StopReason, string> = {
  'stop-fitness': 'the goal was reached',
  generations: 'the last generation was reached',
  stall: 'the best had stopped improving',
  'time-limit': 'the time was up',
  interrupted: 'the run was interrupted',
}

/** Lists that grow with the run or the input. They have other ways out, so `--json` leaves them out. */
const BULKY_FIELDS = ['history', 'coordinates', 'table']

interface Presentation<Result> {
  /** What the fitness is called in the closing note. */
  fitnessName: string
  /** A line of text, or rows. */
  answer(result: Result): string | ProblemTable
}

export abstract class GeneticCommand extends GpumineCommand {
  protected async evolve<Result extends GeneticResult<unknown>>(
    flags: GeneticFlags & {'guard-formulas'?: boolean},
    job: (options: GeneticOptions<Result>) => Promise<Result>,
    presentation: Presentation<Result>,
  ): Promise<void> {
    if (flags.history !== undefined) this.requireFileWithJson(flags.json, flags.history, 'the history', '--history')
    const options = {...jobOptions(flags), ...checkpointOptions(flags), ...tuningOf(flags), ...this.runOptions(flags)}
    await withOptionalOutput(flags.history, (writeHistory) => {
      const onResult = async (result: Result): Promise<void> => {
        const {fitness, generations, evaluations, stopReason} = result
        const effort = `${countOf(generations, 'generation')} and ${countOf(evaluations, 'evaluation')}`
        options.onNote?.({
          code: 'ended',
          message: `${presentation.fitnessName} ${fitness} after ${effort}: ${ENDINGS[stopReason]}.`,
        })
        const answer = presentation.answer(result)
        await writeHistory?.(historyCsv(result.history))
        if (flags.json)
          await this.printJson(
            Object.fromEntries(Object.entries(result).filter(([name]) => !BULKY_FIELDS.includes(name))),
          )
        else if (flags.history !== '-')
          await (typeof answer === 'string'
            ? this.printLine(answer)
            : guardingFormulas(this.printCsv, flags['guard-formulas'])(tableCsv(answer)))
      }
      return job({...options, onResult})
    })
  }

  private printLine(text: string): Promise<void> {
    return this.print(`${process.stdout.isTTY ? printable(text) : text}\n`)
  }
}
