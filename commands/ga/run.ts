import {Args, Flags} from '@oclif/core'
import type {ProblemOptions, ProblemResult} from '../../src/algorithms/genetic/problems/user.ts'
import {refuseFlag} from '../../src/core/errors.ts'
import {SETTINGS} from '../../src/core/option-kinds.ts'
import {guardAgainstEndlessCode} from '../shared/signals.ts'
import {formatFlags, formatOptions} from '../shared/table-flags.ts'
import {GeneticCommand} from './command.ts'
import {geneticFlags} from './flags.ts'

const {'on-bad-row': _, ...tableFlags} = formatFlags

export class GaRun extends GeneticCommand {
  static override summary = 'Evolve a problem of your own.'
  static override description = `The file's default export is an object that holds:

- genome: {type, length}. The type is symbols (with alphabet), bits, integers or reals (with min and max), or permutation.
- direction: "maximize" or "minimize".
- wgsl: text that declares fn fitness() -> f32, with gene(i), GENE_COUNT and data.NAME.
- fitness(genes, data): the same in JavaScript, to run without WebGPU. It may be async.
- command: in place of fitness, a program that reads the genes on stdin and prints the fitness.
- settings (optional): parameters that --set changes.
- data (optional): numbers and lists of numbers, or a function that makes them from a table.
- table and defaults (optional): that table's path, and settings that flags overrule.`
  static override examples = [
    'gpumine ga run examples/rastrigin.js --set ripple=5',
    'gpumine ga run examples/schedule.js examples/schedule-jobs.csv --json',
  ]
  static override args = {
    problem: Args.string({description: 'A JavaScript or TypeScript file.', ignoreStdin: true, required: true}),
    file: Args.string({
      description: 'A table in place of the one that the problem names, or - for stdin.',
      ignoreStdin: true,
    }),
  }
  static override flags = {
    set: Flags.string({
      helpValue: 'NAME=VALUE',
      multiple: true,
      multipleNonGreedy: true,
      summary: "Change one of the problem's settings, or a number in its data. Repeatable.",
    }),
    ...geneticFlags,
    ...tableFlags,
  }

  async run(): Promise<void> {
    const {args, flags} = await this.parse(GaRun)
    const {evolveProblem} = await import('../../src/algorithms/genetic/library.ts')
    const settings = SETTINGS.read(flags.set ?? []) as ProblemOptions['settings']
    if (!settings) refuseFlag('--set takes NAME=VALUE.', 'For example: --set ripple=5')
    const reading = {...formatOptions({...flags, 'on-bad-row': 'error'}), table: args.file, settings}
    await this.evolve<ProblemResult>(
      flags,
      async (options) => {
        await guardAgainstEndlessCode()
        return evolveProblem(args.problem, {...options, ...reading})
      },
      {
        fitnessName: 'Fitness',
        answer: ({best}) => (typeof best === 'string' ? best : best.join(',')),
      },
    )
  }
}
