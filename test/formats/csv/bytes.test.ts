import {readFileSync, utimesSync} from 'node:fs'
import {gzipSync} from 'node:zlib'
import {describe, expect, it} from 'vitest'
import {readText} from '../../../src/table/records.ts'
import {repositoryPath, scratchFolder} from '../../support/cli.ts'
import {blocksOf, carriedOf, failureOf, planOfAll, readTable, textField, withSource} from '../support.ts'

const scratch = scratchFolder()
const read = (content: string | Uint8Array, format = {}, options = {}) =>
  readTable(scratch.write('table.csv', content), format, options)
const latin1 = (text: string) => Buffer.from(text, 'latin1')

describe('encodings, with no flag', () => {
  const utf16 = (text: string) => Buffer.from(text, 'utf16le')

  it.each([
    '1\n2\n',
    '1.5,2.25\n'.repeat(900),
    't,n\né,1\n',
    'BMI,t\n1,café',
    '°C,£\n1,ÿ\n',
    '名前,数\n日本語,1\n',
    'имя;n\nмир;2\n',
    '一月,上海\n1,2\n',
    '7',
  ])('give the same text for case %#', async (text) => {
    const marked = `\ufeff${text}`
    const forms = [text, marked, ...[text, marked].flatMap((each) => [utf16(each), utf16(each).swap16()])]
    if (latin1(text).toString('latin1') === text) forms.push(latin1(text))
    for (const form of forms) expect(await readText(scratch.write('text.csv', form))).toBe(text)
  })

  it.each([
    ['UTF-8', Buffer.from('€é')],
    ['Windows-1252', latin1('\x80\xe9')],
  ])('reads %s that first shows megabytes after the head, on threads too', async (_, cell) => {
    const rows = latin1(`${'a'.repeat(500)},1\n`.repeat(2500))
    const bytes = Buffer.concat([latin1('t,n\n'), rows, cell, latin1(',2\n'), rows, cell, latin1(',3')])
    for (const [content, threads] of [
      [bytes, 1],
      [bytes, 2],
      [gzipSync(bytes), 1],
    ]) {
      const blocks = await withSource(
        scratch.write('late.csv', content),
        {},
        (source) => blocksOf(source, {fields: [textField(0)], carry: [0]}),
        {threads, bytesPerThread: 1},
      )
      expect(new Set(blocks.flatMap(({dictionaries}) => dictionaries[0]))).toEqual(new Set(['a'.repeat(500), '€é']))
      expect(carriedOf(blocks).filter((text) => text === '€é')).toHaveLength(2)
    }
  })
})

describe('text that is not UTF-8', () => {
  it.each([0, 3000])('is an error under --encoding utf-8 after %i rows, and a warning after UTF-8', async (before) => {
    const rows = `${'a,1\n'.repeat(before)}caf\xe9,2\nb,3\n`
    expect(await failureOf(read(latin1(`t,n\n${rows}`), {encoding: 'utf-8'}, {minBlockCount: 5}))).toMatchObject({
      exitCode: 2,
      line: before + 2,
      cure: expect.stringContaining('--encoding'),
    })
    const {warnings} = await read(Buffer.concat([Buffer.from('é,n\n'), latin1(rows)]), {}, {minBlockCount: 5})
    expect(warnings).toEqual([{code: 'bad-encoding', message: expect.stringContaining(`table.csv:${before + 2}:`)}])
  })
})

describe('compression', () => {
  it.each([1, 512, 600_000])('reads gzip members with %i zeros after each', async (zeroCount) => {
    const members = ['x,y\n1,2\n3,', '4\n', '5,6\n'].flatMap((text) => [gzipSync(text), Buffer.alloc(zeroCount)])
    expect((await read(Buffer.concat(members))).rows.join(' ')).toBe('1,2 3,4 5,6')
    expect(await failureOf(read(Buffer.concat([...members, latin1('7,8\n')])))).toMatchObject({code: 'bad-gzip'})
  })

  it('reports zstd that is cut off', async () => {
    const whole = readFileSync(repositoryPath('test/fixtures/faults/pzstd.csv.zst'))
    expect(await failureOf(read(whole.subarray(0, -8)))).toMatchObject({code: 'bad-zstd', exitCode: 2})
  })
})

it('refuses a file that is overwritten during its first read, even at the same size', async () => {
  for (const pack of [latin1, (text: string) => gzipSync(text, {level: 0})]) {
    const path = scratch.write('changing.csv', pack(`1,${'2'.repeat(29)}\n`.repeat(1 << 19)))
    // Two writes may fall in one tick of the file system's clock.
    utimesSync(path, 1, 1)
    const reading = withSource(path, {}, async (source) => {
      for await (const _ of source.read(planOfAll(source)))
        scratch.write('changing.csv', pack(`3,${'4'.repeat(29)}\n`.repeat(1 << 19)))
    })
    expect(await failureOf(reading)).toMatchObject({code: 'file-changed', exitCode: 2})
  }
})
