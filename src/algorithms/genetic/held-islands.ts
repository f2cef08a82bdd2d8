// The worker's side of a pass, for every backend: takes in arriving islands, replays them, and advances the rest.
import {type Layout, readMerit} from './genome.ts'
import {
  type Arrival,
  type EvolveOwn,
  type EvolveParameters,
  type IslandOutcome,
  type IslandReport,
  LONGEST_PASS,
  type Ring,
  type Setup,
  type Snapshot,
} from './kernel.ts'

/** Islands that a backend advances in step. Lists follow the order of `islands`. */
export interface IslandGroup {
  readonly islands: readonly number[]
  readonly layout: Layout
  advance(from: number, to: number, migrants: (Int32Array | undefined)[], ring?: Ring): Promise<IslandOutcome[]>
  snapshot(): Promise<Snapshot[]>
}

export interface Newcomer {
  island: number
  snapshot?: Snapshot
}

/** Makes room for islands whose next generation is `generation`. */
export type OpenGroups = (setup: Setup, newcomers: Newcomer[], generation: number) => Promise<IslandGroup[]>

async function replay(group: IslandGroup, arrivals: Arrival[], until: number): Promise<void> {
  const waiting = arrivals.map(({migrations}) => migrations.toReversed())
  for (let from = arrivals[0].generation; from < until; ) {
    const migrants = waiting.map((list) => (list.at(-1)?.generation === from ? list.pop()?.record : undefined))
    const longest = Math.min(until, from + LONGEST_PASS)
    const to = waiting.reduce((first, list) => Math.min(first, list.at(-1)?.generation ?? until), longest)
    await group.advance(from, to, migrants)
    from = to
  }
}

export class HeldIslands {
  private readonly groups: IslandGroup[] = []
  private readonly openGroups: OpenGroups

  constructor(openGroups: OpenGroups) {
    this.openGroups = openGroups
  }

  async evolve(parameters: EvolveParameters): Promise<IslandReport[]> {
    const {from, to, ring, wantsSnapshots} = parameters.shared
    const owns = new Map(parameters.units.map(({id, own}) => [id, own]))
    await this.admit(parameters, owns)
    const reports: IslandReport[] = []
    // After a lost host, a call may name only the islands that have just arrived.
    for (const group of this.groups.filter(({islands}) => islands.some((island) => owns.has(island)))) {
      const migrants = group.islands.map((island) => owns.get(island)?.migrant)
      const outcomes = await group.advance(from, to, migrants, ring)
      const snapshots = wantsSnapshots ? await group.snapshot() : []
      for (const [at, island] of group.islands.entries()) {
        const {champion, ...outcome} = outcomes[at]
        const report: IslandReport = {island, ...outcome}
        if (readMerit(group.layout, champion) !== owns.get(island)?.knownMerit) report.champion = champion
        if (wantsSnapshots) report.snapshot = snapshots[at]
        reports.push(report)
      }
    }
    if (reports.length !== owns.size) throw new Error(`A pass named ${owns.size} islands and ran ${reports.length}.`)
    return reports
  }

  private async admit({shared}: EvolveParameters, owns: Map<number, EvolveOwn>): Promise<void> {
    const arrivals = new Map([...owns].flatMap(([island, {arrival}]) => (arrival ? [[island, arrival] as const] : [])))
    const [first] = arrivals.values()
    if (!first) return
    const newcomers = [...arrivals].map(([island, {snapshot}]) => ({island, snapshot}))
    for (const group of await this.openGroups((shared.setup ?? first.setup) as Setup, newcomers, first.generation)) {
      const ownArrivals = group.islands.map((island) => arrivals.get(island) as Arrival)
      await replay(group, ownArrivals, shared.from)
      this.groups.push(group)
    }
  }
}
