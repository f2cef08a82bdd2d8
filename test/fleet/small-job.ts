import {gpumine} from '../support/cli.ts'

export const SMALL_JOB = ['ga', 'hello-world', '--population', '512', '--backend', 'cpu']
export const ENDLESS_JOB = [...SMALL_JOB, '--generations', '1000M', '--stall', '1000M', '--stop-fitness', '99']

/** Runs the cheapest job that needs every worker. Returns its exit status with its report, which may be an error's. */
export async function smallJob(flags: (string | number)[], options = {}) {
  const {status, stdout, stderr} = await gpumine([...SMALL_JOB, ...flags, '--json'], options)
  if (!stdout) throw new Error(`Status ${status} and no report: ${stderr}`)
  return {status, stderr, ...JSON.parse(stdout)}
}
