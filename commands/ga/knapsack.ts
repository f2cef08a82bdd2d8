import {Flags} from '@oclif/core'
import type {KnapsackResult} from '../../src/algorithms/genetic/problems/knapsack.ts'
import {numberFlag} from '../shared/flag-values.ts'
import {formatFlags, formatOptions, guardFlag} from '../shared/table-flags.ts'
import {GeneticCommand} from './command.ts'
import {geneticFlags, problemArgument} from './flags.ts'

export class GaKnapsack extends GeneticCommand {
  static override summary = 'Choose the items of most value that fit a capacity.'
  static override description = 'Prints the chosen rows, as CSV.'
  static override examples = [
    'gpumine ga knapsack examples/gear.csv --capacity 12',
    'gpumine ga knapsack examples/gear.csv --value 2 --weight 3 --capacity 8.5 --json',
  ]
  static override args = {
    file: problemArgument('A table of items, or lines of "COUNT CAPACITY" and then "VALUE WEIGHT".'),
  }
  static override flags = {
    capacity: numberFlag({min: 0, helpValue: 'X', summary: 'The most weight that fits. A table needs it.'}),
    value: Flags.string({helpValue: 'COLUMN', summary: 'The column to maximise. The one named value by default.'}),
    weight: Flags.string({helpValue: 'COLUMN', summary: 'The column that must fit. The one named weight by default.'}),
    ...geneticFlags,
    'guard-formulas': guardFlag,
    ...formatFlags,
  }

  async run(): Promise<void> {
    const {args, flags} = await this.parse(GaKnapsack)
    const {solveKnapsack} = await import('../../src/algorithms/genetic/library.ts')
    const reading = {...formatOptions(flags), capacity: flags.capacity, value: flags.value, weight: flags.weight}
    await this.evolve<KnapsackResult>(flags, (options) => solveKnapsack(args.file, {...options, ...reading}), {
      fitnessName: 'Value',
      answer: ({table}) => table,
    })
  }
}
