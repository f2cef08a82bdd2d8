import type {StopReason} from '../../src/algorithms/genetic/evolve.ts'
import type {OutputOptions} from '../../src/algorithms/genetic/library.ts'
import type {ProblemTable} from '../../src/algorithms/genetic/problems/table.ts'
import type {GeneticOptions, GeneticResult} from '../../src/algorithms/genetic/solve.ts'
import {countOf, printable} from '../../src/core/terminal-text.ts'
import {GpumineCommand} from '../shared/command.ts'
import {checkpointOptions, jobOptions} from '../shared/job-flags.ts'
import {type GeneticFlags, tuningOf} from './flags.ts'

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
    job: (options: GeneticOptions<Result> & OutputOptions) => Promise<Result>,
    presentation: Presentation<Result>,
  ): Promise<void> {
    if (flags.history !== undefined) this.requireFileWithJson(flags.json, flags.history, 'the history', '--history')
    const options = {...jobOptions(flags), ...checkpointOptions(flags), ...tuningOf(flags), ...this.runOptions(flags)}
    const onResult = async (result: Result): Promise<void> => {
      const {fitness, generations, evaluations, stopReason} = result
      const effort = `${countOf(generations, 'generation')} and ${countOf(evaluations, 'evaluation')}`
      options.onNote?.({
        code: 'ended',
        message: `${presentation.fitnessName} ${fitness} after ${effort}: ${ENDINGS[stopReason]}.`,
      })
      const answer = presentation.answer(result)
      if (flags.json) {
        await this.printJson(
          Object.fromEntries(Object.entries(result).filter(([name]) => !BULKY_FIELDS.includes(name))),
        )
      } else if (flags.history !== '-') {
        await (typeof answer === 'string' ? this.printLine(answer) : this.printTable(answer, flags['guard-formulas']))
      }
    }
    await job({...options, history: this.csvTarget(flags.history), onResult})
  }

  private async printTable({names, rows}: ProblemTable, guardFormulas?: boolean): Promise<void> {
    const {withTableOutput} = await import('../../src/formats/writing/table-output.ts')
    await withTableOutput(this.csvTarget('-') ?? '-', {guardFormulas}, (output) =>
      output.writeTable({columns: names.map((name) => ({name})), rows}),
    )
  }

  private printLine(text: string): Promise<void> {
    return this.print(`${process.stdout.isTTY ? printable(text) : text}\n`)
  }
}
