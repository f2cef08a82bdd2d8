import {type Command, CommandHelp, Help, type HelpSectionRenderer, type Interfaces} from '@oclif/core'
import {commandName, inManualOrder} from './command-words.ts'

const SECTION_ORDER = ['USAGE', 'DESCRIPTION', 'EXAMPLES', 'ARGUMENTS', 'FLAGS']

function argumentWord({name, multiple, required}: Command.Arg.Any): string {
  const word = `${name.toUpperCase()}${multiple ? '...' : ''}`
  return required ? word : `[${word}]`
}

class ExamplesFirst extends CommandHelp {
  protected override arg(argument: Command.Arg.Any): string {
    return argumentWord(argument)
  }

  /** oclif would repeat the summary, or with `hideCommandSummaryInDescription` keep only the last line. */
  protected override description(): string | undefined {
    return this.command.description && this.wrap(this.command.description)
  }

  protected override examples(examples: Command.Example[] | string | undefined): string | undefined {
    return super.examples(examples)?.replaceAll('\n\n', '\n')
  }

  protected override sections(): {generate: HelpSectionRenderer; header: string}[] {
    const sections = super.sections()
    return SECTION_ORDER.flatMap((name) => sections.filter(({header}) => header === name))
  }
}

/** Help with every command on the first page, a short usage line, and flags in the order of their declaration. */
export class GpumineHelp extends Help {
  protected override CommandHelpClass = ExamplesFirst

  constructor(config: Interfaces.Config, options: Partial<Interfaces.HelpOptions> = {}) {
    super(config, {
      ...options,
      docopts: false,
      flagSortOrder: 'none',
      stripAnsi: Boolean(process.env.NO_COLOR) || !process.stdout.isTTY,
    })
  }

  protected override async showRootHelp(): Promise<void> {
    const list = inManualOrder(this.config.commands).map(({id, summary}) => [commandName(id), summary])
    const examples = [
      '$ gpumine kmeans data.csv -k 8 --standardize',
      '$ gpumine kmeans --hosts hosts.json data.csv',
      '$ gpumine bayes train data.csv --label class --model model.json',
    ]
    const sections = [
      this.wrap(this.config.pjson.description ?? ''),
      this.section('USAGE', '$ gpumine COMMAND [FLAGS]\n$ gpumine COMMAND --help'),
      this.section('COMMANDS', this.renderList(list, {indentation: 2, spacer: '\n'})),
      this.section('EXAMPLES', examples.join('\n')),
    ]
    this.log(sections.join('\n\n'))
  }
}
