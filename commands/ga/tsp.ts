import {Flags} from '@oclif/core'
import type {TspResult} from '../../src/algorithms/genetic/problems/tour.ts'
import {formatFlags, formatOptions, guardFlag} from '../shared/table-flags.ts'
import {GeneticCommand} from './command.ts'
import {geneticFlags, problemArgument} from './flags.ts'

export class GaTsp extends GeneticCommand {
  static override summary = 'Find a short round trip through a list of cities.'
  static override description = "Prints the input's rows in visiting order, as CSV."
  static override examples = [
    'gpumine ga tsp examples/capitals.csv',
    'gpumine ga tsp examples/capitals.csv --metric haversine --generations 20 --json',
  ]
  static override args = {
    file: problemArgument('A TSPLIB file, a table of coordinates, or a square table of distances.'),
  }
  static override flags = {
    metric: Flags.option({options: ['euclidean', 'haversine'] as const})({
      summary:
        "How a table's legs are measured. haversine (km) by default where columns are named latitude and longitude.",
    }),
    columns: Flags.string({helpValue: 'LIST', summary: "The coordinates' columns. Found by name by default."}),
    ...geneticFlags,
    'guard-formulas': guardFlag,
    ...formatFlags,
  }

  async run(): Promise<void> {
    const {args, flags} = await this.parse(GaTsp)
    const {solveTsp} = await import('../../src/algorithms/genetic/library.ts')
    const reading = {...formatOptions(flags), metric: flags.metric, columns: flags.columns}
    await this.evolve<TspResult>(flags, (options) => solveTsp(args.file, {...options, ...reading}), {
      fitnessName: 'Length',
      answer: ({table}) => table,
    })
  }
}
