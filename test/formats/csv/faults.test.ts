import {gzipSync} from 'node:zlib'
import {describe, expect, it} from 'vitest'
import {Run} from '../../../src/core/run.ts'
import {MAX_COLUMN_COUNT, MAX_RECORD_BYTES, MAX_TEXT_LENGTH} from '../../../src/formats/limits.ts'
import {NarrowingError} from '../../../src/formats/source.ts'
import {reopenSource} from '../../../src/table/open.ts'
import {scratchFolder} from '../../support/cli.ts'
import {blocksOf, carriedOf, failureOf, numberField, readTable, rowsOf, textField, withSource} from '../support.ts'

const scratch = scratchFolder()
const load = (content, plan, format = {}, options = {}) =>
  withSource(scratch.write('table.csv', content), format, (source) => blocksOf(source, plan, options))
const both = {fields: [0, 1].map((column) => numberField(column, {missing: 'error'})), missingCure: 'Pass --missing.'}
const good = (count: number) => '1.5,2\n'.repeat(count)

describe('bad rows', () => {
  const cases = [
    ['1,', 'column "b" is empty', '--missing'],
    ['1,NA', 'column "b" holds "NA", which means a missing cell', '--missing'],
    ['inf,1', 'column "a" holds "inf", which is not a finite number', '--na'],
    ['1e39,1', 'column "a" holds "1e39", which is beyond the range of 32-bit floats', 'rescale'],
    ['1,x\x1b[2J', 'column "b" holds "x\\u001b[2J", which is not a number', '--exclude'],
    ['1,2;3', 'column "b" holds "2;3", which is not a number', '--on-bad-row skip'],
    ['1', 'this row has 1 cell, but the table has 2 columns', '--on-bad-row skip'],
    ['1,2,3', 'this row has 3 cells, but the table has 2 columns', '--on-bad-row skip'],
    ['1,"2', 'a quote opens a cell here and does not close at the end of one', 'Close the quote'],
  ]

  it.each(cases)('reports %j with its line, early or late, plain or gzipped', async (row, text, cure) => {
    for (const before of [0, 3, 5000]) {
      const content = `a,b\n${good(before)}${row}\n${good(4)}`
      for (const stored of [content, gzipSync(content)]) {
        const error = await failureOf(load(stored, both, {}, {minBlockCount: 9}))
        expect(error.message).toBe(`${scratch.path('table.csv')}:${before + 2}: ${text}.`)
        expect(error).toMatchObject({exitCode: 2, line: before + 2, cure: expect.stringContaining(cure)})
      }
    }
  })

  it('skips them on request, keeps their places and says how many', async () => {
    const content = `a,b\n${good(40)}${cases.map(([row]) => `${row}\n7,8\n`).join('')}`
    await withSource(
      scratch.write('skip.csv', content),
      {onBadRow: 'skip', na: ['', 'NA', 'inf']},
      async (source, run) => {
        const blocks = await blocksOf(source, {...both, carry: [0]})
        expect(rowsOf(blocks).slice(40)).toEqual(cases.map(() => [7, 8]))
        expect([...blocks[0].dropped]).toEqual(cases.map((_, index) => 40 + 2 * index))
        expect(carriedOf(blocks).slice(40, 46)).toEqual(['1', '7', '1', '7', 'inf', '7'])
        expect(run.warnings.map(({message}) => message)).toEqual([
          expect.stringMatching(/^Skipped 9 bad rows.*skip.csv:42:/),
        ])
      },
    )
  })

  it('counts the lines of titles, empty rows and quoted cells', async () => {
    const content = 'Title\r\n\r\na,b,c\r\n1,2,"x\r\ny\nz"\r\n\r\n3,4,w\r\n5,oops,w\r\n'
    for (const minBlockCount of [1, 100])
      expect((await failureOf(load(content, both, {}, {minBlockCount}))).line).toBe(9)
  })

  it('finds the line for a host that reads only some blocks', async () => {
    const options = {minBlockCount: 4, wanted: (id: number) => id === 3}
    const [{trace}] = await load(`a,b\n${good(99)}1\n`, both, {onBadRow: 'skip'}, options)
    expect(trace.firstSkipped).toContain('table.csv:101:')
  })

  it('does not take a short first row for a title', async () => {
    expect(await failureOf(load('1,2\n1,2,3\n4,5,6\n', both))).toMatchObject({code: 'bad-row', line: 1})
  })

  it('reports a cut-off gzip near the line where it ends', async () => {
    for (const rowCount of [100, 200_000]) {
      const whole = gzipSync(Array.from({length: rowCount}, (_, row) => `${row},${row}\n`).join(''), {level: 0})
      const error = await failureOf(load(whole.subarray(0, -20), both))
      expect(error).toMatchObject({exitCode: 2, code: 'bad-gzip', message: expect.stringContaining('cut off')})
      expect(rowCount - error.line).toBeLessThan(3)
    }
  })
})

describe('inputs that are no table', () => {
  it.each([
    ['', 'has no rows', 'CSV'],
    ['\n\n', 'has no rows', 'CSV'],
    ['a,b\n', 'has a header but no rows', '--no-header'],
    ['PK\x03\x04\x14\x00', '.xlsx', 'CSV'],
    ['[\n {"a": 1}]', 'is JSON', 'jq -c'],
    ['SQLite format 3\0\x10\0', 'SQLite', 'sqlite3 -csv'],
    ['%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 5\n', 'Matrix Market', 'mmread'],
    [Buffer.from('8005952a02000000', 'hex'), 'pickle', 'Parquet'],
    [gzipSync(Buffer.from('580a00000003', 'hex')), "R's saved data", 'Parquet'],
    ['\x02\0\0\0\x05\0\0\0\x01\0\0\0\x03\0\x07', 'binary data', '--encoding'],
    [Buffer.from('fd377a585a00', 'hex'), 'xz', 'xz -dc'],
    [Buffer.from('5041524520000000', 'hex'), 'encrypted footer', 'without encryption'],
    [Buffer.from(Array.from({length: 999}, (_, index) => (index * 7) % 251)), 'binary data', '--encoding'],
  ])('says what %j is', async (content, what, cure) => {
    const error = await failureOf(load(content, both))
    expect(error).toMatchObject({
      exitCode: 2,
      message: expect.stringContaining(what),
      cure: expect.stringContaining(cure),
    })
  })

  it.each([
    ['absent.csv', 'does not exist'],
    ['absent-*.csv', 'matches no file'],
  ])('says what is wrong with the path %j', async (name, what) => {
    expect(await failureOf(readTable(scratch.path(name)))).toMatchObject({
      exitCode: 2,
      message: expect.stringContaining(what),
    })
  })

  it("refuses another machine's copy that has another size", async () => {
    const description = await withSource(scratch.write('shared.csv', good(3)), {}, async (source) => source.description)
    scratch.write('shared.csv', good(4))
    expect(await failureOf(reopenSource(description, new Run()))).toMatchObject({code: 'file-changed'})
  })
})

describe('limits', () => {
  /** A gzip file of about a megabyte that inflates to a gigabyte. */
  const bomb = (start: string, byte: string) =>
    Buffer.concat([gzipSync(start), ...Array(1000).fill(gzipSync(byte.repeat(1 << 20)))])

  it.each([
    ['no newline', () => '1'.repeat(MAX_RECORD_BYTES + 9), '16 MiB'],
    ['a late line without end', () => good(2000) + '1'.repeat(2 * MAX_RECORD_BYTES), ':2001: this row is longer'],
    ['a gzip of one endless line', () => bomb('', 'x'), '16 MiB'],
    ['a gzip whose last line is endless', () => bomb(good(2000), 'x'), ':2001: this row is longer'],
    ['a gzip of empty lines', () => bomb('', '\n'), 'empty lines'],
    ['too many columns', () => '1,'.repeat(MAX_COLUMN_COUNT + 1), '100,000 columns'],
  ])('refuses %s, naming the limit', async (_, content, what) => {
    expect(await failureOf(load(content(), both))).toMatchObject({
      code: 'limit',
      message: expect.stringContaining(what),
    })
  })

  it('does not follow an open quote without end', async () => {
    expect(await failureOf(load(bomb(`${good(2000)}1,"`, '\n'), both))).toMatchObject({code: 'open-quote', line: 2001})
  })

  it('reads the widest table and a long cell, and refuses only a category that long', async () => {
    const wide = `${Array(MAX_COLUMN_COUNT).fill('2').join()}\n`.repeat(3)
    expect(rowsOf(await load(wide, {fields: [numberField(MAX_COLUMN_COUNT - 1)]}))).toEqual([[2], [2], [2]])
    const text = 'x\n'.repeat(4 * MAX_TEXT_LENGTH)
    const long = `a,b\n1,y\n2,"${text}"\n3,y\n`
    const blocks = await load(long, {fields: [numberField(0)], carry: [1]}, {}, {minBlockCount: 20})
    expect(carriedOf(blocks)).toEqual(['y', `"${text}"`, 'y'])
    expect(await failureOf(load(long, {fields: [textField(1)]}))).toMatchObject({code: 'limit', line: 3})
  })
})

describe('plans', () => {
  const gaps = 'a,b,c\n1,10,x\n,20,y\n3,,z\n4,40,\n'

  it('drops, fills or keeps gaps, and forgets the texts of dropped rows', async () => {
    const fields = [numberField(0, {missing: 'drop'}), numberField(1, {missing: 25, offset: 20}), textField(2)]
    const [block] = await load(gaps, {fields})
    expect(rowsOf([block])).toEqual([
      [1, -10, 'x'],
      [3, 5, 'z'],
      [4, 20, null],
    ])
    expect([...block.dropped]).toEqual([1])
    expect(block.dictionaries).toEqual([null, null, ['x', 'z']])
    expect(block.summaries).toEqual({
      mins: Float32Array.of(1, -10, 0),
      maxes: Float32Array.of(4, 20, 1),
      missingCounts: Uint32Array.of(0, 0, 1),
    })
  })

  it('gives a text one code in all blocks, also in those that were parsed ahead', async () => {
    const texts = Array.from({length: 600}, (_, row) =>
      row % 11 === 0 ? null : 'abcdefg'[(row * row + (row >> 5)) % 7],
    )
    const path = scratch.write('codes.csv', `n,t\n${texts.map((text) => `1,${text ?? ''}\n`).join('')}`)
    const read = (source) => blocksOf(source, {fields: [numberField(0), textField(1)]}, {minBlockCount: 90})
    const blocks = await withSource(path, {}, read, {threads: 2, bytesPerThread: 1})
    expect(rowsOf(blocks).map(([, text]) => text)).toEqual(texts)
    const all = [...new Set(texts)].filter(Boolean)
    for (const {dictionaries, cells, summaries} of blocks) {
      expect(dictionaries[1]).toEqual(all.slice(0, dictionaries[1].length))
      expect(summaries.maxes[1]).toBe(Math.max(...cells.filter((code, at) => at % 2 === 1 && code >= 0)))
    }
  })

  it('gives known texts their codes, and all others one code in a closed dictionary', async () => {
    const [{cells, dictionaries}] = await load(gaps, {fields: [textField(2, {known: ['z', 'q'], closed: true})]})
    expect([...cells]).toEqual([2, 2, 0, Number.NaN])
    expect(dictionaries).toEqual([['z', 'q']])
  })

  it('normalises rows in f64, and refuses a negative weight', async () => {
    const plan = {fields: [numberField(0), numberField(1), numberField(2, {nonNegative: true})], normalizedSlotCount: 2}
    expect(rowsOf(await load('3e-200,4e-200,7\n0,0,0\n', plan))).toEqual([
      [Math.fround(0.6), Math.fround(0.8), 7],
      [0, 0, 0],
    ])
    expect((await failureOf(load('3,4,-1\n', plan))).message).toContain('cannot be negative')
  })

  const narrowed = async (content: string) =>
    withSource(scratch.write('narrow.csv', content), {}, async (source) => {
      const {narrowing} = source.schema.columns[0]
      const read = blocksOf(source, {fields: [numberField(0, narrowing)]})
      const blocks = await read.catch((error) =>
        error instanceof NarrowingError ? blocksOf(source, error.plan) : Promise.reject(error),
      )
      return {narrowing, last: rowsOf(blocks).flat().slice(-2)}
    })

  it('keeps the digits of timestamps and of tiny values', async () => {
    expect(await narrowed('1700000000\n1700000001\n1700000011\n')).toMatchObject({
      narrowing: {offset: 1_700_000_001, scale: 1},
      last: [0, 10],
    })
    const {narrowing, last} = await narrowed('1e-60\n9e-60\n')
    expect(last).toEqual([1e-60, 9e-60].map((value) => Math.fround(value * narrowing.scale)))
    expect(last[1]).toBeGreaterThanOrEqual(1)
  })

  it('reads again where the first rows suggest a narrowing that ruins later ones', async () => {
    expect(await narrowed(`${'1e9\n'.repeat(2000)}10\n11\n`)).toMatchObject({
      narrowing: {offset: 1e9, scale: 1},
      last: [10, 11],
    })
    expect((await narrowed(`${'1e-60\n9e-60\n'.repeat(1000)}10\n11\n`)).last).toEqual([10, 11])
  })
})
