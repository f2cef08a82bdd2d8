import type {KernelSources} from '../backends/kernel-sources.ts'
import type {Fleet, FleetOptions, Table} from '../core/fleet.ts'
import {chooseLauncher} from './launchers/choose.ts'
import {placeUnits} from './placement.ts'
import {type Launcher, Roster} from './roster.ts'
import {FleetTable, openFeed} from './table.ts'

/** Checks the options and the hosts file. The workers start when they are first needed. `kernels` serve a worker in this process. */
export async function openFleet(kernels: KernelSources, options: FleetOptions): Promise<Fleet> {
  const {launcher, workerCount} = await chooseLauncher(kernels, options)
  return fleetOf(options, launcher, workerCount)
}

export function fleetOf(options: FleetOptions, launcher: Launcher, workerCount: number): Fleet {
  const roster = new Roster(options, launcher)
  const tables: Table[] = []
  let closing: Promise<unknown> | undefined
  return {
    async openTable(input, format, run, reads = 'many'): Promise<Table> {
      const feed = await openFeed({input, format, reads, workerCount}, roster, run)
      const table = new FleetTable(feed, {
        roster,
        run,
        workerCount,
        options: {...format, threads: options.threads},
      })
      tables.push(table)
      return table
    },
    place: (...request) => placeUnits(roster, ...request),
    report: () => roster.report(),
    async close(): Promise<void> {
      closing ??= Promise.allSettled([...tables.map((table) => table.close()), roster.close()])
      await closing
    },
  }
}
