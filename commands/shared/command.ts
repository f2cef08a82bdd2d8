import {Command, type Interfaces} from '@oclif/core'
import {mayHaveGpu} from '../../src/backends/webgpu/adapter.ts'
import {UserError} from '../../src/core/errors.ts'
import type {RunOptions} from '../../src/core/run.ts'
import {printable} from '../../src/core/terminal-text.ts'
import {checkOutputPlaces} from './output-places.ts'
import {ProgressBar} from '../../src/output/progress-bar.ts'
import {writeStdout} from '../../src/output/sink.ts'
import type {ShowRows, TableTarget} from '../../src/output/targets.ts'
import type {TerminalTable} from '../../src/output/terminal-table.ts'
import {reportFailure} from './failure.ts'
import {heading} from './headings.ts'
import {hideNativeStderr} from './native-stderr.ts'
import {interruptSignal} from './signals.ts'
import {stepsOf} from './step-flags.ts'
import {formatOptions} from './table-flags.ts'

type Values = Record<string, unknown>

interface TerminalFlags {
  quiet?: boolean
  backend?: string
  hosts?: string
  workers?: number
  slurm?: number
}

function mayOpenDeviceHere({backend, hosts, workers, slurm}: TerminalFlags): boolean {
  if ((hosts ?? workers ?? slurm) !== undefined) return false
  return backend === 'webgpu' || (backend === 'auto' && mayHaveGpu())
}

/** Ends a command that was only to be explained. */
class Explained extends Error {}

/** What every command shares: notes and the bar on stderr, results on stdout, and the way it fails. */
export abstract class GpumineCommand extends Command {
  private readonly bar = new ProgressBar()
  private showsBar = process.stderr.isTTY
  private table?: TerminalTable
  /** Whether --output holds the input's own rows, and so may replace it. */
  protected readonly rewritesRows: boolean = false

  protected override async parse<Flags extends Values, Base extends Values, Args extends Values>(
    options?: Interfaces.Input<Flags, Base, Args>,
  ): Promise<Interfaces.ParserOutput<Flags, Base, Args>> {
    // Or else, after a wrong flag under NODE_ENV=development, oclif warns the user that nothing was parsed.
    this.parsed = true
    const parsed = await super.parse(options)
    const steps = 'explain' in (this.ctor.flags ?? {}) ? stepsOf(parsed.raw) : []
    if (steps.length > 0) Object.assign(parsed.flags, {steps})
    await checkOutputPlaces(parsed, this.rewritesRows)
    if (parsed.flags.explain) await this.explain(parsed.args, parsed.flags)
    return parsed
  }

  private async explain({file = [], model}: Values, flags: Values): Promise<never> {
    const {explainSteps, explanationText} = await import('../../src/primitives/steps/explain.ts')
    const format = formatOptions(flags as Parameters<typeof formatOptions>[0])
    const options = {...flags, ...format, ...this.runOptions({quiet: !!flags.quiet})}
    const command = this.id?.replaceAll(':', ' ') ?? ''
    const traits = {hasLabel: command.endsWith(' train'), hasModel: model !== undefined}
    const explanation = await explainSteps(file as string[], options, traits)
    await (flags.json ? this.printJson(explanation) : this.print(explanationText(explanation, command)))
    throw new Explained()
  }

  /** Connects a job to the terminal. */
  protected runOptions(flags: TerminalFlags): RunOptions {
    const {quiet} = flags
    if (mayOpenDeviceHere(flags)) hideNativeStderr()
    const say = (prefix: 'warning' | 'note', message: string): void => {
      this.bar.clear()
      process.stderr.write(`${heading(prefix)} ${printable(message)}\n`)
    }
    return {
      signal: interruptSignal,
      onWarning: ({message}) => say('warning', message),
      onNote: quiet ? undefined : ({message}) => say('note', message),
      onProgress: quiet ? undefined : (progress) => this.showsBar && this.bar.update(progress),
    }
  }

  /** Writes results to stdout. */
  protected readonly print = (data: string | Uint8Array): Promise<void> => {
    if (process.stdout.isTTY) {
      this.bar.clear()
      this.showsBar = false
    }
    return writeStdout(data)
  }

  private readonly showRows: ShowRows = async (rows, areNumeric) => {
    this.table ??= new (await import('../../src/output/terminal-table.ts')).TerminalTable(process.stdout.columns)
    return this.print(this.table.formatRows(rows, areNumeric))
  }

  /** The value of a flag that takes a table's path or `-`, as the library takes it. A terminal gets aligned columns. */
  protected csvTarget(path: string | undefined): TableTarget | undefined {
    if (path !== '-' || !process.stdout.isTTY) return path
    return Object.assign((data: string | Uint8Array) => this.print(data), {showRows: this.showRows})
  }

  protected printJson(report: object): Promise<void> {
    return this.print(`${JSON.stringify(report)}\n`)
  }

  /** For a result that `--json` would push off stdout. */
  protected requireFileWithJson(json: boolean, path: string | undefined, result: string, flag: string): void {
    if (!json || (path !== undefined && path !== '-' && path !== '/dev/stdout')) return
    throw new UserError(`--json takes stdout, so ${result} would be lost.`, {
      code: 'bad-flag',
      cure: `Name a file with ${flag} OUT, or leave out --json.`,
    })
  }

  protected override async catch(error: Error): Promise<void> {
    this.bar.clear()
    if (!(error instanceof Explained)) await reportFailure(error, this.argv)
  }

  protected override async finally(): Promise<void> {
    this.bar.clear()
  }
}
