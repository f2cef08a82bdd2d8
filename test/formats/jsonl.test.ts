import {Readable} from 'node:stream'
import {gzipSync} from 'node:zlib'
import {describe, expect, it} from 'vitest'
import {gpumine, scratchFolder, startGpumine} from '../support/cli.ts'
import {blocksOf, carriedOf, failureOf, numberField, readTable, withSource} from './support.ts'

const scratch = scratchFolder()
const lines = (...texts: string[]) => scratch.write('table.jsonl', texts.join('\n'))
const manyRows = (line: string) => Array(1100).fill(line)

describe('JSON Lines', () => {
  it('takes keys in any order, with gaps, blank lines, CRLF and a byte-order mark', async () => {
    const path = lines(
      '\ufeff{"2":1,"1":"é","a/b~":true}\r',
      '',
      ' {"1":"NA","x":2.5,"X":-1e-3,"":4}\r',
      '{"2":null,"x":NaN}',
    )
    expect(await readTable(path)).toMatchObject({
      names: ['2', '1', 'a/b~', 'x', 'X', '6'],
      rows: [
        [1, 'é', 'true', null, null, null],
        [null, 'NA', null, 2.5, -0.001, 4],
        [null, null, null, null, null, null],
      ],
    })
  })

  it('gives the same rows at every cut, from a file, gzip and a stream', async () => {
    const rows = Array.from({length: 9}, (_, row) => [row / 4, `line\n${'é'.repeat(row * row)}`])
    const text = rows.map(([x, note]) => `${JSON.stringify({x, note})}\n`).join('')
    const inputs = [lines(text), scratch.write('table.gz', gzipSync(text)), Readable.from(Array.from(text))]
    for (const input of inputs) expect((await readTable(input, {}, {maxBlockBytes: 61})).rows).toEqual(rows)
  })

  it('carries every digit, and a later number of another kind', async () => {
    const path = lines(...manyRows('{"id":1152921504606846977,"x":1,"tags":{"a":[1]}}'), '{"id":"b,c","x":0.1}')
    const records = await withSource(path, {}, async (source) =>
      carriedOf(await blocksOf(source, {fields: [], carry: [0, 1, 2]})),
    )
    expect(records.slice(-2)).toEqual(['1152921504606846977,1,"{""a"":[1]}"', '"b,c",0.1,'])
  })

  it.each([
    ['{"x":"many","v":[1,2]}', 'column "x" holds "many", which is not a number'],
    ['{"x":[1],"v":[1,2]}', 'column "x" holds "[1]"'],
    ['{"x":Infinity,"v":[1,2]}', 'not a finite number'],
    ['{"x":1,"v":[1,"two"]}', 'column "v[1]" holds "[1,"two"]"'],
    ['{"x":1,"v":7}', 'column "v[0]" holds "7"'],
    ['{"x":1,"v":[1,2,3]}', 'a list of 3 numbers, but in the first rows it has 2'],
    ['{"x":1,"v":[1,', 'not one whole JSON object'],
    ['[1,2]', 'not one whole JSON object'],
  ])('names the line of %s, or skips it', async (line, complaint) => {
    const path = lines(...manyRows('{"x":1,"v":[1,2]}'), '', line, '{"x":"NA"}')
    const read = (source) =>
      blocksOf(source, {fields: [0, 2, 3].map((column) => numberField(column))}, {minBlockCount: 2})
    expect(await failureOf(withSource(path, {}, read))).toMatchObject({
      exitCode: 2,
      line: 1102,
      message: expect.stringContaining(complaint),
    })
    expect((await withSource(path, {onBadRow: 'skip'}, read)).reduce((sum, {rowCount}) => sum + rowCount, 0)).toBe(1101)
  })

  it('refuses bytes that are no UTF-8, a list of objects and an object spread over lines', async () => {
    const latin = scratch.write('latin.jsonl', Buffer.from('{"a":"x"}\n{"a":"\xe9"}\n', 'latin1'))
    expect(await failureOf(readTable(latin))).toMatchObject({line: 2, message: expect.stringContaining('UTF-8')})
    for (const text of ['[{"a":1},{"a":2}]', '{\n  "a": 1\n}'])
      expect(await failureOf(readTable(lines(text)))).toMatchObject({
        exitCode: 2,
        cure: expect.stringContaining('jq -c'),
      })
  })

  it('ends cleanly on an error or a closed pipe, while threads are inside DuckDB', async () => {
    const line = `${JSON.stringify({x: 1, note: 'n'.repeat(100)})}\n`
    const path = scratch.write('large.jsonl', `${line.repeat(10_000)}{"x":"bad"}\n${line.repeat(150_000)}`)
    expect((await gpumine(['kmeans', path, '-k', 1, '--threads', 2, '--backend', 'cpu'])).status).toBe(2)
    const {child, ended} = startGpumine(['convert', path, '--output', '-', '--threads', 2], {stdin: ''})
    child.stdout.once('data', () => child.stdout.destroy())
    expect(await ended).toMatchObject({status: 0, stderr: ''})
  })

  it('reads a later file that never names a key', async () => {
    const paths = [lines('{"a":1,"b":2}'), scratch.write('later.jsonl', '{"a":3}')]
    expect((await readTable(paths)).rows).toEqual([
      [1, 2],
      [3, null],
    ])
  })

  it('warns of a key that comes too late to be copied', async () => {
    const path = lines(...manyRows('{"a":1}'), '{"a":2,"late":3}')
    const warnings = await withSource(path, {}, async (source, run) => {
      await blocksOf(source, {fields: [], carry: [0]})
      return run.warnings
    })
    expect(warnings).toMatchObject([{code: 'columns-ignored', message: expect.stringMatching(/1101.*"late"/)}])
  })
})
