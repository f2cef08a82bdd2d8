import {Flags} from '@oclif/core'
import {GpumineCommand} from '../shared/command.ts'
import {countFlag, numberFlag} from '../shared/flag-values.ts'
import {fileArgument} from '../shared/table-flags.ts'
import {searchFlags, searchOptions} from './flags.ts'

export class Neighbors extends GpumineCommand {
  static override summary = 'Find the nearest rows of each row or query, exactly.'
  static override description = 'Prints row, rank, neighbor and distance as CSV. Rows count from 0, and ranks from 1.'
  static override examples = [
    'gpumine neighbors datasets/iris.csv -k 3 --keep species',
    'gpumine neighbors datasets/wine.csv --query datasets/wine.csv --metric cosine --within 0.0001',
  ]
  static override args = {file: fileArgument}
  static override flags = {
    k: countFlag({char: 'k', min: 1, summary: 'How many neighbours each gets. 10, unless --within alone is given.'}),
    within: numberFlag({helpValue: 'DISTANCE', summary: 'Find only the rows that are at most this far away.'}),
    query: Flags.string({
      helpValue: 'FILE',
      summary: 'The rows that ask. By default every row does, and is not its own neighbour.',
    }),
    ...searchFlags,
  }

  async run(): Promise<void> {
    const {args, flags} = await this.parse(Neighbors)
    const {k, within, query, output = '-'} = flags
    this.requireFileWithJson(flags.json, output, 'the neighbours', '--output')
    const {findNeighbors} = await import('../../src/algorithms/neighbors/library.ts')
    const options = {
      ...searchOptions(flags),
      ...this.runOptions(flags),
      k,
      within,
      query,
      output: this.csvTarget(output),
    }
    const {report} = await findNeighbors(args.file ?? [], options)
    if (flags.json) await this.printJson(report)
  }
}
