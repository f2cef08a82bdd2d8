import {GpumineCommand} from './shared/command.ts'
import {exitCodeOf, fleetFlags, fleetOptions, hostFlags, reportFlags, slurmFlags} from './shared/job-flags.ts'

export class Doctor extends GpumineCommand {
  static override summary = 'Show what this machine or each host can run, and how to get what it lacks.'
  static override description =
    'It starts the workers as a job would, so it also installs them. It fails where a job with the same flags would.'
  static override examples = ['gpumine doctor', 'gpumine doctor --hosts hosts.json --require-gpu']
  static override flags = {
    ...hostFlags,
    ...slurmFlags,
    gpus: fleetFlags.gpus,
    backend: fleetFlags.backend,
    'require-gpu': fleetFlags['require-gpu'],
    ...reportFlags,
  }

  async run(): Promise<void> {
    const {flags} = await this.parse(Doctor)
    const [{doctor}, {doctorText}] = await Promise.all([
      import('../src/fleet/doctor.ts'),
      import('../src/fleet/doctor-text.ts'),
    ])
    const report = await doctor({...fleetOptions(flags), ...this.runOptions({quiet: flags.quiet})})
    await (flags.json ? this.printJson(report) : this.print(doctorText(report.hosts)))
    process.exitCode = exitCodeOf(report.hosts)
  }
}
