import {UserError} from '../../errors.ts'
import {Member} from '../member.ts'
import type {Launcher} from '../roster.ts'
import type {FleetOptions} from '../types.ts'

const inProcess: Launcher = async () => {
  const {WorkerService} = await import('../../worker/service.ts')
  return {members: [new Member({host: 'local'}, new WorkerService(), true)]}
}

/** Each launcher is loaded on demand, so that a plain run pays for none of the others. */
export async function chooseLauncher(options: FleetOptions): Promise<{launcher: Launcher; workerCount: number}> {
  if (options.hosts !== undefined || options.workers !== undefined) throw new UserError('This build runs alone only.')
  return {launcher: inProcess, workerCount: 1}
}
