import {gzipSync} from 'node:zlib'
import {describe, expect, it} from 'vitest'
import {scratchFolder} from '../../support/cli.ts'
import {blocksOf, carriedOf, failureOf, readTable, withSource} from '../support.ts'

const scratch = scratchFolder()
const read = (content: string | Uint8Array, format = {}, options = {}) =>
  readTable(scratch.write('table.csv', content), format, options)
const codesOf = ({notes, warnings}) => [...notes, ...warnings].map(({code}) => code)

describe('odd records, among the first rows or long after, at any cut', () => {
  // The delimiter, the odd lines, the rows that they give, and the remark.
  it.each([
    [',', '# second run\n', [], 'comments-skipped'],
    [',', '#old,"1,\n// a, b, c\n% done\n', [], 'comments-skipped'],
    [' ', '# the "second\n', [], 'comments-skipped'],
    [',', 'name,x,y\r\n\ufeff"name",x,y\n', [], 'header-repeated'],
    [
      '\t',
      'b\t\t3\t\t\t4\nc\t\t5\n',
      [
        ['b', 3, 4],
        ['c', null, 5],
      ],
      'tabs-merged',
    ],
    [
      '\t',
      '"b\t3\t4\nc"\t5\t6\n',
      [
        ['"b', 3, 4],
        ['c"', 5, 6],
      ],
      'plain-quote',
    ],
    ['|', '"b|3|4\n', [['"b', 3, 4]], 'plain-quote'],
    [
      ',',
      '",3,4\n",5,6\n',
      [
        ['"', 3, 4],
        ['"', 5, 6],
      ],
      'plain-quote',
    ],
    [',', '"b,3,4\nc",5,6\n', [['b,3,4\nc', 5, 6]], 'quoted-rows'],
    ['\t', '"b\nc"\t5\t6\n', [['b\nc', 5, 6]], undefined],
    [
      ',',
      '"b \\"c\\", d",3,4\n"5\\"",5,6\n',
      [
        ['b "c", d', 3, 4],
        ['5"', 5, 6],
      ],
      undefined,
    ],
    [
      ',',
      '"C:\\",3,4\n#5,5,6\n',
      [
        ['C:\\', 3, 4],
        ['#5', 5, 6],
      ],
      undefined,
    ],
    [
      ',',
      'b,nan,NULL\nNone,#N/A,\\N\n',
      [
        ['b', null, null],
        ['None', null, null],
      ],
      undefined,
    ],
  ])('reads %j %j', async (delimiter, lines, rows, code) => {
    const plain = (count: number) => `${['a', 1, 2].join(delimiter)}\n`.repeat(count)
    for (const before of [6, 1200]) {
      const text = `${['name', 'x', 'y'].join(delimiter)}\n${plain(before)}${lines}${plain(3)}`
      const cuts = [1, before === 6 ? 40 : 7]
      for (const [content, minBlockCount] of [text, gzipSync(text)].flatMap((bytes) =>
        cuts.map((cut) => [bytes, cut]),
      )) {
        const table = await read(content, {}, {minBlockCount})
        expect(table.rows.slice(before, -3)).toEqual(rows)
        expect(codesOf(table)).toEqual(code ? [code] : [])
        if (code) expect([...table.notes, ...table.warnings][0].message).toContain(`table.csv:${before + 2}:`)
      }
    }
  })

  it("reports a spreadsheet's error, and a bad row among rows that start like comments", async () => {
    expect(await failureOf(read('x,y\n1,2\n3,4\n#DIV/0!,5\n'))).toMatchObject({code: 'bad-cell', line: 4})
    expect(await failureOf(read('id,y\n#1,2\n#2,4\n#3\n'))).toMatchObject({code: 'bad-row', line: 4})
  })

  it('keeps the copies of a first row that is no header', async () => {
    expect((await read('a,b\nc,d\na,b\nc,d\n')).rows).toHaveLength(4)
    expect((await read('1,2\n1,2\n3,4\n', {header: true})).rows).toHaveLength(2)
  })
})

describe('quotes', () => {
  it.each([
    ['t,n\n"{\\"a\\":1,\\"b\\":\\"\\\\\\"}",1\n"{\\"a\\":2,\\"b\\":3}",2\n', {}, ['{"a":1,"b":"\\"}', '{"a":2,"b":3}']],
    ["t,n\n'Doe, Jo',1\n'O''Neil, Al',2\n", {}, ['Doe, Jo', "O'Neil, Al"]],
    ['t,n\n"\\""a;b",1\n"c\nd,e",2\n', {}, ['\\"a;b', 'c\nd,e']],
    ["t,n\n'tis,1\n'a',2\n", {}, ["'tis", "'a'"]],
    ['t,n\n\'a\',1\n"b",2\n', {quote: "'"}, ['a', '"b"']],
    ['t,n\n"a,1\n"b",2\n', {quote: 'none'}, ['"a', '"b"']],
    ['t,n\n"a\\\\",1\n"\\"",2\n', {quote: 'backslash'}, ['a\\', '"']],
    ['t\tn\n"a\t1\nb"\t2\n', {quote: '"'}, ['a\t1\nb']],
  ])('reads %j with %j, and carries its cells', async (content, format, texts) => {
    expect((await read(content, format)).rows.map(([text]) => text)).toEqual(texts)
    const blocks = await withSource(scratch.path('table.csv'), format, (source) =>
      blocksOf(source, {fields: [], carry: [0, 1]}),
    )
    const copy = await read(`t,n\n${carriedOf(blocks).join('\n')}\n`, {quote: '"'})
    expect(copy.rows.map(([text]) => text)).toEqual(texts)
  })

  it('offers --quote none for a quote that never closes between commas', async () => {
    expect(await failureOf(read('t,n\na,1\n"b,2\n'))).toMatchObject({
      line: 3,
      cure: expect.stringContaining('--quote none'),
    })
    expect(await failureOf(read('t,n\na,1\n', {quote: 'ab'}))).toMatchObject({code: 'bad-flag'})
  })
})

describe('the top of a table', () => {
  it.each([
    ['two rows of units', 'x,y\nm,s\nlength,time\n1,2\n3,4\n', 'x,y', 2],
    ['a unit in brackets', 'name,x\nwho,(kg)\na,2\nb,4\n', 'name,x', 2],
    ['a count of rows', '3\n1 2\n3 4\n5 6\n', '1,2', 3],
    ['counts in front of the first of many vectors', '400000 2\na 1 2\nb 3 4\n', '1,2,3', 2],
    ['years after an empty name', ',1990,1995\na,1500,2500\nb,2900,1700\n', '1,1990,1995', 2],
    ['years that are data', 'Al,1990,1991\nJo,1984,1999\nBo,2001,2002\n', '1,2,3', 3],
    ['times of day', '7 10:30 11:45\n8 10:35 11:50\n', '1,2,3', 2],
  ])('knows %s', async (_, content, names, rowCount) => {
    const table = await read(content)
    expect([table.names.join(), table.rows.length]).toEqual([names, rowCount])
  })

  it.each([
    '0,1\n.5,.1\n.3,2\n3,.4\n',
    '3 2\n5.5 1\n3 2.5\n2 4\n',
    '0,1,2\n.5,.1,.7\n.3,.9,.2\n',
    '400,410\n.5,.1\n.3,.9\n.2,.4\n',
    'Country,2019\na,70.5\nb,71\n',
  ])('warns that the first row of %j is unlike the others', async (content) => {
    expect((await read(content)).warnings).toMatchObject([{message: expect.stringContaining('--header')}])
  })

  it('warns of one text that fills most of a column of numbers', async () => {
    const rows = Array.from({length: 30}, (_, row) => `${row},${row % 4 ? '.' : row}\n`)
    expect((await read(`a,b\n${rows.join('')}`)).warnings[0].message).toMatch(/"b".*"\.".*--na/)
  })
})

describe('relatives of CSV', () => {
  const top =
    "% by A, B\r\n@RELATION t\r\n@ATTRIBUTE 'petal width' REAL\r\n@attribute class{0,1}\r\n@attribute who string\r\n\r\n@DATA\r\n"

  it('reads the names, kinds, quotes and comments of ARFF', async () => {
    expect(await read(`${top}%\r\n1.5,0,'O\\'Neil, Al'\r\n% it's late\r\n?,1,Jo\r\n%\r\n`)).toMatchObject({
      names: ['petal width', 'class', 'who'],
      rows: [
        [1.5, '0', "O'Neil, Al"],
        [null, '1', 'Jo'],
      ],
    })
  })

  it('names sparse ARFF, and the line that breaks the format of LIBSVM', async () => {
    expect((await failureOf(read(`${top}{0 1.5, 2 Jo}\n`))).message).toContain("Weka's ARFF")
    const error = await failureOf(read(`${'1 1:0.5 2:1\n'.repeat(500)}1 1:x\n`))
    expect(error).toMatchObject({line: 501, message: expect.stringContaining('LIBSVM')})
    expect(await failureOf(read('1 1:0.5 3000000:1\n'))).toMatchObject({code: 'limit'})
  })

  it("reads Hive's text, whose delimiter is a control character, once that is named", async () => {
    expect((await read('1\x012\x013\n4\x015\x016\n', {delimiter: '\x01'})).rows.join(' ')).toBe('1,2,3 4,5,6')
  })

  it('reads LIBSVM whose rows are equally long, from index 0', async () => {
    expect(await read(gzipSync('\ufeff# made by a tool\n1 0:0.5 2:1\n-1 1:2e3 2:1'))).toMatchObject({
      names: ['0', '1', '2', 'label'],
      rows: [
        [0.5, 0, 1, '1'],
        [0, 2000, 1, '-1'],
      ],
    })
  })
})
