import {abbreviated, printable} from '../src/core/terminal-text.ts'
import {GpumineCommand} from './shared/command.ts'
import {exitCodeOf, fleetOptions, hostFlags, reportFlags, slurmFlags} from './shared/job-flags.ts'

const {listen: _, ...queueFlags} = slurmFlags

export class Clean extends GpumineCommand {
  static override summary = 'Remove what gpumine has copied to each host, or to this machine.'
  static override examples = ['gpumine clean --hosts hosts.json', 'gpumine clean --slurm 4 --slurm-args "-N 4"']
  static override flags = {...hostFlags, ...queueFlags, ...reportFlags}

  async run(): Promise<void> {
    const {flags} = await this.parse(Clean)
    const {clean} = await import('../src/fleet/clean.ts')
    const report = await clean({...fleetOptions(flags), ...this.runOptions(flags)})
    const lines = report.hosts.map(({host, folder, freedBytes = 0, error}) =>
      error
        ? `${host}: ${error.message} ${error.cure ?? ''}\n`
        : `${host}: removed ${folder} (${abbreviated(freedBytes)}B)\n`,
    )
    await (flags.json ? this.printJson(report) : this.print(printable(lines.join(''))))
    process.exitCode = exitCodeOf(report.hosts)
  }
}
