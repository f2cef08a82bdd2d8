import {afterAll, beforeAll, describe, expect, it} from 'vitest'
import {checkJob} from '../../../src/algorithms/custom/job-file.ts'
import {runJobOn} from '../../../src/algorithms/custom/run.ts'
import {Run} from '../../../src/core/run.ts'
import {compileUserModule} from '../../../src/primitives/user-code/load.ts'
import {needsBackend} from '../../support/needs.ts'
import {openBackend} from '../../support/workers.ts'

const cellAt = (row: number, column: number) => ((row * 7 + column * 13) % 41) - 20 + (row % 4) / 4
const range = (count: number) => Array.from({length: count}, (_, index) => index)
const sumOver = (count: number, term) => range(count).reduce((sum, index) => sum + term(index), 0)

describe.each(['cpu', 'webgpu'])('a row kernel on %s', (name) => {
  needsBackend(name)
  let backend
  beforeAll(async () => {
    backend = await openBackend({backend: name as never, checksIndices: true}).catch(() => undefined)
  })
  afterAll(() => backend?.close())

  /** Runs one pass of a kernel on a shard of uneven blocks. */
  async function sweep({wgsl, js, pass, rowCount = 1031, width = 5, cell = cellAt}) {
    const source = `export default {\n kernels: {k: {\n wgsl: \`${wgsl}\`,\n row({part, cell, isMissing, add, count, model}) { ${js} }}},\n run: (table) => table.pass('k', ${JSON.stringify(pass)})}`
    const job = checkJob(await compileUserModule('job.ts', source))
    const shard = backend.openShard({width, expectedRowCount: rowCount / 3})
    for (const [id, [from, to]] of [
      [0, 1],
      [1, 300],
      [300, rowCount],
    ].entries()) {
      const cells = Float32Array.from({length: (to - from) * width}, (_, at) =>
        cell(from + Math.floor(at / width), at % width),
      )
      await shard.load({id, rowCount: to - from, cells, dictionaries: []})
    }
    const dataset = {
      rowCount,
      plan: {fields: range(width).map(() => ({offset: 0, scale: 1}))},
      summaries: range(width).map(() => ({min: -20, max: 21, missingCount: Number(cell !== cellAt)})),
      pass: (step, parameters) => shard.pass(step.name, parameters),
    }
    try {
      return (
        await runJobOn(
          job,
          {settings: {}},
          dataset as never,
          {names: range(width).map(String), slots: range(width)},
          new Run(),
        )
      ).result as never
    } finally {
      await shard.close()
    }
  }

  it.each([1, 2, 5, 33, 70])('sums and counts each of %i columns in its own part', async (width) => {
    const {total, signs, rows} = await sweep({
      wgsl: 'fn row(c: u32) { add_total(cell(c)); count_signs(u32(cell(c) > 0)); count_rows(); }',
      js: 'add.total(cell(part)); count.signs(Number(cell(part) > 0)); count.rows()',
      pass: {parts: width, sums: {total: {bound: 21}}, counts: {signs: {length: 2}, rows: {}}},
      width,
    })
    const positives = range(width).map((column) => sumOver(1031, (row) => Number(cellAt(row, column) > 0)))
    expect(total).toEqual(range(width).map((column) => sumOver(1031, (row) => cellAt(row, column))))
    expect(signs).toEqual(positives.flatMap((count) => [1031 - count, count]))
    expect(rows).toEqual(range(width).map(() => 1031))
  })

  // Many copies, one copy, and too long for workgroup memory.
  it.each([3, 3000, 5000])('adds into a sum of length %i, with a model, an origin and a unit', async (length) => {
    const {spread, first} = await sweep({
      wgsl: `fn row(p: u32) { add_first(cell(0)); add_spread(u32(abs(cell(1)) * 400) % ${length}, cell(2) * model.rows[p]); }`,
      js: `add.first(cell(0)); add.spread(Math.abs(cell(1)) * 400 % ${length}, cell(2) * model.rows[part])`,
      pass: {
        parts: 3,
        origin: [0, 0, 3, 0, 0],
        unit: [0, 1, 2, 1, 1],
        model: {unused: [9], rows: [1, -2, 4]},
        sums: {spread: {bound: 50, length}, first: {bound: 21}},
      },
    })
    const expected = Array(3 * length).fill(0)
    for (const [part, factor] of [1, -2, 4].entries()) {
      for (const row of range(1031)) {
        expected[part * length + ((Math.abs(cellAt(row, 1)) * 400) % length)] += ((cellAt(row, 2) - 3) / 2) * factor
      }
    }
    expect(spread).toEqual(expected)
    expect(first).toEqual(Array(3).fill(sumOver(1031, (row) => cellAt(row, 0))))
  })

  it('loses nothing when a row adds thousands of values at the bound', async () => {
    const sums = await sweep({
      wgsl: 'fn row(p: u32) { for (var i = 0; i < 3000; i++) { add_held(-1.75); add_staged(1, 1.75); } add_held(0x1p-30f); }',
      js: 'for (let i = 0; i < 3000; i++) { add.held(-1.75); add.staged(1, 1.75) } add.held(2 ** -30)',
      pass: {sums: {held: {bound: 1.75}, staged: {bound: 1.75, length: 2}}},
    })
    expect(sums).toEqual({held: [1031 * (-5250 + 2 ** -30)], staged: [0, 1031 * 5250]})
  })

  it('finishes a loop of 100,000 rounds in one row', async () => {
    const {rounds} = await sweep({
      wgsl: 'fn row(p: u32) { var n = 0.0; for (var i = 0.0; i < model.m[0]; i += 1) { n += 1; } add_rounds(n); }',
      js: 'add.rounds(model.m[0])',
      pass: {model: {m: [1e5]}, sums: {rounds: {bound: 1e5}}},
    })
    expect(rounds).toEqual([1031e5])
  })

  it('reads a missing cell as 0, and can tell it from one', async () => {
    const sums = await sweep({
      wgsl: 'fn row(p: u32) { add_total(cell(1)); if is_missing(1) { count_gaps(); } }',
      js: 'add.total(cell(1)); if (isMissing(1)) count.gaps()',
      pass: {origin: [1, 1, 1, 1, 1], sums: {total: {bound: 1}}, counts: {gaps: {}}},
      cell: (row) => (row % 10 === 0 ? Number.NaN : 2),
    })
    expect(sums).toEqual({total: [927], gaps: [104]})
  })

  it.each([
    ['add_s(0, cell(0));', 'add.s(0, cell(0))', /job.ts:5: .*a value of size 20.75 to "s", whose bound is 2/],
    ['add_s(0, cell(0) / model.m[0] - cell(1) / model.m[0]);', 'add.s(0, NaN)', /added (NaN|.*Infinity) to "s"/],
    ['add_s(2 + p, 1);', 'add.s(2, 1)', /"s" at index 2, and the last is 1/],
    ['add_s(0, cell(5 + p) * 0.01);', 'add.s(0, cell(5) * 0.01)', /column 5, and the last is 4/],
    ['add_t(1);', 'add.t(1)', name === 'cpu' ? /job.ts:4: TypeError: add.t is not/ : /job.ts:3: WGSL: .*add_t/],
  ])('refuses %s', async (wgsl, js, message) => {
    const pass = {model: {m: [0]}, sums: {s: {bound: 2, length: 2}}}
    await expect(sweep({wgsl: `fn row(p: u32) { ${wgsl} }`, js, pass})).rejects.toThrow(message)
  })

  it.each([
    [{}, /a pass needs sums or counts/],
    [{sum: {}}, /a pass has no "sum"/],
    [{sums: {s: {}}}, /"s" needs a bound/],
    [{counts: {'a b': {}}}, /"a b" cannot be a name/],
    [{counts: {c: {length: 2.5}}}, /length of "c" must be a whole number/],
    [{counts: {c: {}}, origin: [1]}, /origin must be an array of 5 numbers/],
    [{counts: {c: {}}, unit: [1, 1, 2e38, 1, 1]}, /unit\[2\] is too large/],
    [{counts: {c: {}}, model: {w: [1, 1e39]}}, /model.w\[1\] is 1e\+39/],
  ])('refuses the pass %j at the line that asks for it', async (pass, message) => {
    const failure = await sweep({wgsl: 'fn row(p: u32) {}', js: '', pass}).catch((error) => error)
    expect(failure).toMatchObject({message: expect.stringMatching(message), file: 'job.ts', line: 5, exitCode: 2})
  })
})
