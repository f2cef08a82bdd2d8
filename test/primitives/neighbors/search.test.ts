// The search against brute force. Whole-number rows have exact scores, so every backend must give the reference's lists.
import {afterAll, describe, expect, it, vi} from 'vitest'
import {Run} from '../../../src/core/run.ts'
import {Member} from '../../../src/fleet/member.ts'
import {fleetOf} from '../../../src/fleet/open.ts'
import {plainSpace} from '../../../src/primitives/nearest/space.ts'
import {pairCountOf} from '../../../src/primitives/neighbors/engine.ts'
import {sliceLists} from '../../../src/primitives/neighbors/lists.ts'
import {NO_LIMIT, NONE} from '../../../src/primitives/neighbors/passes.ts'
import {bestRows, scoreOf} from '../../../src/primitives/neighbors/reference.ts'
import {Route} from '../../../src/primitives/neighbors/route.ts'
import {searchRows} from '../../../src/primitives/neighbors/search.ts'
import {valueOf} from '../../../src/primitives/quantiles/keys.ts'
import {seeded} from '../../support/backends.ts'
import {needsBackend} from '../../support/needs.ts'
import {openBackend, workerService} from '../../support/workers.ts'

type Cell = (random: () => number, row: number, column: number) => number

const whole = (random, count) => Math.floor(random() * count)
const KINDS: Record<string, Cell> = {
  spread: (random) => whole(random, 200) - 100,
  'many ties': (random) => whole(random, 3),
  'far blobs': (random, row, column) => 50 * ((row * (column + 1)) % 7) + whole(random, 4),
  sorted: (random, row) => (row >> 3) + whole(random, 2),
  'copies of five rows': (_, row, column) => ((row % 5) * column) % 11,
  huge: (random) => whole(random, 50) * 2 ** 45,
  tiny: (random) => whole(random, 50) * 2 ** -55,
}

function pointsOf(cell: Cell, count: number, width: number, seed: number) {
  const random = seeded(seed)
  return Array.from({length: count}, (_, row) =>
    Float32Array.from({length: width}, (_, column) => cell(random, row, column)),
  )
}

describe.each(['cpu', 'webgpu'])('the search on %s', (backend) => {
  needsBackend(backend)
  // One backend behind every worker, so that each shader compiles once.
  let opened
  const open = async () => ({...(await (opened ??= openBackend({backend, threads: 1}))), close: async () => {}})
  afterAll(async () => (await opened)?.close())

  const passes = []

  async function search(rows: Float32Array[], queries: Float32Array[] | undefined, wanted: object, workerCount = 1) {
    const members = Array.from(
      {length: workerCount},
      (_, at) => new Member({host: `w${at}`, weight: 1}, workerService(wanted.openBackend ?? open)),
    )
    const fleet = fleetOf({backend}, async () => ({members}), workerCount)
    const columnCount = rows[0].length
    const load = async (points: Float32Array[]) => {
      const values = Float32Array.from(points.flatMap((point) => [...point]))
      const fields = Array.from({length: columnCount}, (_, column) => ({
        kind: 'number',
        column,
        offset: 0,
        scale: 1,
        missing: 'error',
      }))
      return (await fleet.openTable({values, columnCount}, {}, new Run())).load(
        {fields, fixedNarrowing: true},
        {operationsPerRow: 1},
      )
    }
    try {
      const question = {space: plainSpace(new Float32Array(columnCount).fill(1)), ...wanted}
      const found = []
      const loaded = await load(rows)
      async function pass(kind, parameters) {
        if (passes.length === wanted.repeatedPass) await loaded.pass(kind, parameters)
        passes.push({name: kind.name, isMirrored: parameters.isMirrored})
        return loaded.pass(kind, parameters)
      }
      for await (const lists of searchRows(
        {...loaded, pass},
        question,
        new Run().signal,
        queries && (await load(queries)),
      )) {
        for (const query of lists.ends.keys()) {
          const {entries} = sliceLists(lists, query, query + 1)
          found.push(
            Array.from(
              {length: entries.length / 2},
              (_, at) => `${entries[2 * at]}:${valueOf(entries[2 * at + 1])}`,
            ).join(),
          )
        }
      }
      return found
    } finally {
      await fleet.close()
    }
  }

  async function expectBruteForce(rows, queries, options, workerCount = 1) {
    const wanted = {isDot: false, limit: NO_LIMIT, wantsEarlier: false, ...options}
    const found = await search(rows, queries, wanted, workerCount)
    const asking = queries ?? rows
    expect(found).toHaveLength(asking.length)
    const stride = Math.ceil((asking.length * rows.length * (rows[0].length + 30)) / 1e7)
    let entryCount = 0
    for (let query = asking.length - 1; query >= 0; query -= stride) {
      const scores = rows.map((row) => scoreOf(row, asking[query], wanted.isDot))
      const best = bestRows(scores, wanted, queries ? NONE : query, wanted.k ?? Infinity)
      expect(found[query], `query ${query}`).toBe(best.map(({row, score}) => `${row}:${score}`).join())
      entryCount += best.length
    }
    expect(entryCount).toBeGreaterThan(0)
  }

  describe.each([3, 19])('in %i columns', (width) => {
    it.each(Object.keys(KINDS))('finds the nearest among rows that are %s', async (kind) => {
      const rows = pointsOf(KINDS[kind], 1103, width, 1)
      const queries = pointsOf(KINDS[kind], 37, width, 2)
      await expectBruteForce(rows, undefined, {k: 7, mayMirror: width > 3})
      for (const k of [1, 33, 1024]) await expectBruteForce(rows, queries, {k})
      await expectBruteForce(rows, queries, {k: 5, isDot: true})
      await expectBruteForce(rows, undefined, {k: 1, wantsEarlier: true})
    })

    it('finds all within a distance, however long the lists', async () => {
      const rows = pointsOf(KINDS['many ties'], 900, width, 3)
      const queries = pointsOf((random, row) => whole(random, row % 4 === 0 ? 30 : 3), 21, width, 4)
      for (const limit of [width, 4 * width]) await expectBruteForce(rows, queries, {limit})
    })
  })

  describe('under a small limit', () => {
    /** Pairs of rows, the second 0, 1 or 2 steps away in each column. */
    function nearCopies(count: number, width: number, step: number) {
      const firsts = pointsOf((random) => step * whole(random, 4000), count / 2, width, 14)
      return [...firsts, ...firsts.map((point, row) => point.map((value) => value + step * (row % 3)))]
    }

    it.each([
      [1, 1],
      [3, 1],
      [19, 1],
      [3, 2 ** 40],
      [3, 2 ** -30],
    ])('finds the rows that lie right at it, in %i columns with steps of %d', async (width, step) => {
      const rows = nearCopies(3000, width, step)
      for (const stepCount of [0, 1, 2]) {
        const limit = width * (stepCount * step) ** 2
        const found = await search(rows.slice(0, 1500), rows.slice(1500), {isDot: false, wantsEarlier: false, limit})
        const missed = found.filter((list, row) => row % 3 <= stepCount && !`,${list}`.includes(`,${row}:`))
        expect(missed).toEqual([])
      }
      await expectBruteForce(rows, undefined, {k: 1, limit: 4 * width * step ** 2, wantsEarlier: true})
    })

    it('visits few of the pairs', async () => {
      const routing = vi.spyOn(Route.prototype, 'strips')
      const pairsVisitedWithin = async (limit: number) => {
        routing.mockClear()
        await search(nearCopies(6000, 19, 1), undefined, {isDot: false, wantsEarlier: false, k: 2, limit})
        const calls = routing.mock.calls.map((given, call) => [routing.mock.contexts[call], given])
        return calls
          .flatMap(([route, given]) => [...route.strips(...given)])
          .reduce((sum, strips) => sum + pairCountOf(strips), 0)
      }
      // No third row lies within either limit.
      const [few, all] = [await pairsVisitedWithin(0), await pairsVisitedWithin(2000 ** 2)]
      routing.mockRestore()
      expect(few).toBeGreaterThan(0)
      expect(few).toBeLessThan(all / 4)
    })
  })

  it('scores each pair of a table once, and gives the same lists', async () => {
    const rows = pointsOf(KINDS.spread, 900, 19, 11)
    const wanted = {isDot: false, limit: NO_LIMIT, wantsEarlier: false, k: 5}
    for (const [options, workerCount] of [
      [{}, 1],
      [{isDot: true}, 1],
      [{limit: 60_000}, 3],
    ]) {
      const bothWays = await search(rows, undefined, {...wanted, ...options})
      passes.length = 0
      expect(await search(rows, undefined, {...wanted, ...options, mayMirror: true}, workerCount)).toEqual(bothWays)
      expect(passes.filter(({name}) => name === 'neighbors.search').every(({isMirrored}) => isMirrored)).toBe(true)
    }
  })

  it('searches both ways once a mirrored pass is repeated, as after a loss', async () => {
    const rows = pointsOf(KINDS.spread, 900, 19, 12)
    passes.length = 0
    await expectBruteForce(rows, undefined, {k: 5, mayMirror: true, repeatedPass: 7})
    expect(passes[7].isMirrored).toBe(true)
    expect(passes.at(-1).isMirrored).toBe(false)
  })

  it.runIf(backend === 'cpu')('searches both ways where rows stream', async () => {
    const small = () => openBackend({backend, threads: 1, hostMemoryBytes: 20_000})
    await expectBruteForce(pointsOf(KINDS.spread, 900, 19, 13), undefined, {k: 5, mayMirror: true, openBackend: small})
    expect(passes.at(-1).isMirrored).toBe(false)
  })

  it('gives the same lists where many workers scout first', async () => {
    await expectBruteForce(pointsOf(KINDS.spread, 700, 3, 5), pointsOf(KINDS.spread, 4500, 3, 6), {k: 4}, 9)
  })

  it('widens its filter where the first columns tell nothing', async () => {
    const cell: Cell = (random, row, column) =>
      column < 128 ? column % 3 : (row % 150 === column - 128 ? 40 : 0) + whole(random, 2)
    await expectBruteForce(pointsOf(cell, 400, 280, 7), undefined, {k: 1, limit: 100, wantsEarlier: true})
  })

  it('keeps a row whose distance differs from the next in the last bits', async () => {
    // f16 and i16 cannot tell these apart: rows differ by 1 in 2,000, far from their centre.
    const cell: Cell = (random, row) => (row % 2 ? 2000 : -2000) + whole(random, 3)
    const rows = pointsOf(cell, 600, 19, 8)
    const found = await search(rows, undefined, {isDot: false, limit: NO_LIMIT, wantsEarlier: false, k: 3})
    for (const query of [0, 1, 298, 599]) {
      const best = bestRows(
        rows.map((row) => scoreOf(row, rows[query], false)),
        {limit: NO_LIMIT},
        query,
        3,
      )
      expect(found[query]).toBe(best.map(({row, score}) => `${row}:${score}`).join())
    }
  })

  it('gives fractions the lists that scoring every pair would', async () => {
    const cell: Cell = (random, row) => (random() - 0.5) * 10 ** ((row % 9) - 4)
    const [rows, queries] = [pointsOf(cell, 1000, 19, 9), pointsOf(cell, 45, 19, 10)]
    for (const isDot of [false, true]) {
      const wanted = {isDot, limit: NO_LIMIT, wantsEarlier: false}
      // With k as large as the table no pair can be ruled out, so each gets the device's own shared function.
      const all = await search(rows, queries, {...wanted, k: rows.length})
      expect(await search(rows, queries, {...wanted, k: 10})).toEqual(all.map((list) => list.split(',', 10).join()))
    }
  })
})
