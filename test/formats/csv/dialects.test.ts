import {gzipSync} from 'node:zlib'
import {describe, expect, it} from 'vitest'
import {scratchFolder} from '../../support/cli.ts'
import {blocksOf, failureOf, readTable, rowsOf, textField, withSource} from '../support.ts'

const scratch = scratchFolder()
const read = (content: string | Uint8Array, format = {}) => readTable(scratch.write('table.csv', content), format)

const NAMES = ['size', 'town', 'cost']
const ROWS = [
  [1.5, 'Zürich', 1200],
  [-2.25, 'Köln', 35],
  [3, 'Zürich', 1_234_567.5],
  [0.125, 'Évry', 7],
]
const CLEAN = `${[NAMES, ...ROWS].join('\n')}\n`
const separated = (delimiter: string) => CLEAN.replaceAll(',', delimiter)
const GERMAN = separated(';').replaceAll('.', ',')
const utf16 = (text: string) => Buffer.from(text, 'utf16le')

describe('files as people save them', () => {
  it.each([
    ['semicolons', separated(';')],
    ['tabs', separated('\t')],
    ['pipes', separated('|')],
    ['runs of blanks', separated('   ').replace(/^/gm, ' ').replace('   ', ' \t')],
    ['padded cells', separated(' ,  ')],
    ['quotes throughout', CLEAN.replace(/[^,\n]+/g, '"$&"')],
    ['decimal commas', GERMAN],
    ['decimal commas between tabs', GERMAN.replaceAll(';', '\t')],
    ['decimal commas between blanks', GERMAN.replaceAll(';', ' ')],
    ['quoted decimal commas', CLEAN.replace(/(-?\d+)\.(\d+)/g, '"$1,$2"')],
    ['thousands commas', CLEAN.replace('1200', '"1,200"').replace('1234567.5', '"1,234,567.5"')],
    ['thousands points', GERMAN.replace('1200', '1.200').replace('1234567', '1.234.567')],
    ['thousands spaces', GERMAN.replace('1200', '1\u202f200').replace('1234567', '1 234 567')],
    ['thousands apostrophes', separated(';').replace('1200', "1'200").replace('1234567', '1’234’567')],
    ['a typographic minus', CLEAN.replace('-', '\u2212')],
    ['a byte-order mark before a quoted header', `\ufeff${CLEAN.replace('size', '"size"')}`],
    ['UTF-16', utf16(`\ufeff${separated('\t')}`)],
    ['UTF-16 with no mark', utf16(CLEAN)],
    ['big-endian UTF-16', utf16(`\ufeff${CLEAN}`).swap16()],
    ['Windows-1252', Buffer.from(CLEAN, 'latin1')],
    ['gzip', gzipSync(CLEAN)],
    ['gzip in two members', Buffer.concat([gzipSync(CLEAN.slice(0, 20)), gzipSync(CLEAN.slice(20))])],
    ['gzipped UTF-16', gzipSync(utf16(`\ufeff${CLEAN}`))],
    ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
    ['CR', CLEAN.replaceAll('\n', '\r')],
    ['mixed line ends and no last one', CLEAN.trim().replace('\n', '\r\n').replace('35\n', '35\r')],
    ["Excel's sep= line", `sep=;\r\n${GERMAN}`],
    ['a title', `Prices, by town\n\n${CLEAN}`],
    ['a title that Excel padded', `Prices,,\nExported,2024-01-02,\n,,\n${CLEAN}`],
    ['a title above blanks', `Prices of the year by town\n${separated(' ')}`],
    ['comments', `# one, two, three\n# "four\n${CLEAN}`],
    ["NumPy's header", `# ${CLEAN}`],
    ["NumPy's header between blanks", `# ${separated(' ')}`],
    ['empty rows', `\n${CLEAN.replace('35\n', '35\n\n,,\n  \n')},,\n\n`],
    ['a trailing delimiter', CLEAN.replaceAll('\n', ',\n')],
    ['a trailing delimiter in the rows', CLEAN.replace(/\d\n/g, (end) => `${end[0]},\n`)],
    ['a trailing delimiter in the header', CLEAN.replace('\n', ',\n')],
  ])('reads %s as the clean file', async (_, content) => {
    const {names, rows, warnings} = await read(content)
    expect({names, rows, warnings}).toEqual({names: NAMES, rows: ROWS, warnings: []})
  })

  it('takes runs of tabs for one delimiter only when that gives equal widths', async () => {
    expect((await read('1\t\t2\t3\n4\t5\t6\n7\t8\t\t\t9\n')).rows.join(';')).toBe('1,2,3;4,5,6;7,8,9')
    expect((await read('1\t\t3\n4\t5\t6\n7\t8\t9\n')).rows[0]).toEqual([1, null, 3])
    expect((await read('a\tb\tc\n1\t\t3\n4\t\t6\n')).rows[0]).toEqual([1, null, 3])
  })

  it('leaves blanks and other delimiters inside text alone', async () => {
    expect((await read('town\nNew York\nLos Angeles\nNew York\n')).rows).toEqual([
      ['New York'],
      ['Los Angeles'],
      ['New York'],
    ])
    expect((await read('tags,n\na;b;c,1\nd;e;f,2\n')).rows).toEqual([
      ['a;b;c', 1],
      ['d;e;f', 2],
    ])
    expect((await read('who;n\nDoe, Jo;1\nRoe, Al;2\n')).rows).toEqual([
      ['Doe, Jo', 1],
      ['Roe, Al', 2],
    ])
    expect((await read('part,n\n3" nail,1\n"a" and "b",2\n')).rows).toEqual([
      ['3" nail', 1],
      ['"a" and "b"', 2],
    ])
  })

  it('gives repeated and empty names distinct ones', async () => {
    expect((await read('x,x,,x_2,x,3\n1,2,3,4,5,6\n7,8,9,1,2,3\n')).names).toEqual([
      'x',
      'x_3',
      '3_2',
      'x_2',
      'x_4',
      '3',
    ])
  })

  it('decodes Windows-1252 that first shows after the head', async () => {
    const {rows} = await read(Buffer.from(`t,n\n${'a,1\n'.repeat(3000)}\x80\xe9,2\n`, 'latin1'))
    expect(rows.at(-1)).toEqual(['€é', 2])
  })

  it('takes both Unicode spellings of a category for one', async () => {
    const path = scratch.write('accents.csv', 't,n\n\u00e9,1\ne\u0301,2\n')
    const [{dictionaries}] = await withSource(path, {}, (source) => blocksOf(source, {fields: [textField(0)]}))
    expect(dictionaries).toEqual([['\u00e9']])
  })
})

describe('headers', () => {
  it('reads a header of years as data, with a warning that names --header', async () => {
    const {rows, warnings} = await read('2019,2020\n1.5,2.5\n')
    expect(rows).toEqual([
      [2019, 2020],
      [1.5, 2.5],
    ])
    expect(warnings[0].message).toContain('--header')
    expect((await read('2019,2020\n1.5,2.5\n', {header: true})).names).toEqual(['2019', '2020'])
  })

  it('finds the header of an all-text file by cells that never recur', async () => {
    expect((await read('cap,smell\nx,p\nb,p\n')).names).toEqual(['cap', 'smell'])
    expect((await read('x,p\nb,p\nx,n\n')).names).toEqual(['1', '2'])
  })

  it('takes no row for a title', async () => {
    expect((await read('x,NA\ny,NA\nz,1\nw,2\n')).rows.map(([name]) => name)).toEqual(['x', 'y', 'z', 'w'])
    expect(await read('#colour,name\n#f00,red\n#0f0,green\n')).toMatchObject({
      names: ['#colour', 'name'],
      schema: {headRowCount: 2},
    })
    expect(await read('#colour,name\nf00,red\n0f0,green\n')).toMatchObject({
      names: ['#colour', 'name'],
      schema: {headRowCount: 2},
    })
  })

  it('warns when a stray cell makes the first row look like names', async () => {
    const {warnings} = await read('1.5,oops,3.5\n4,5,6\n7,8,9\n')
    expect(warnings[0].message).toContain('--no-header')
  })

  it.each([
    ['pandas', ',0,1\n0,5.5,6\n1,7,8\n'],
    ['R', '"a","b"\n"1",5.5,6\n"2",7,8\n'],
    ['a database', 'user_id,paid,valid\n17,5.5,6\n4,7,8\n'],
  ])('knows the row counter or ID that %s writes', async (_, content) => {
    const {schema, rows} = await read(content)
    expect(schema.columns.map(({isIdentifier}) => isIdentifier)).toEqual([true, false, false])
    expect(rows.map((row) => row.slice(1))).toEqual([
      [5.5, 6],
      [7, 8],
    ])
  })

  it('tells dates from text', async () => {
    const {schema} = await read('a,b,c,d\n2024-01-02,3/4/2024 10:00,May,1\n2024-01-03T04:05:06Z,13.04.2024,June,2\n')
    expect(schema.columns.map(({kind}) => kind)).toEqual(['date', 'date', 'text', 'number'])
  })
})

describe('what is ambiguous', () => {
  it.each([
    ['a,b\n"1,234",5\n"2,345",6\n', 2, '--decimal'],
    ['x\n1,5\n2,5\n', 2, '--delimiter'],
    ['x\n1 234\n2 345\n', 2, '--delimiter'],
    ['name\nRoom 1\nRoom 2\n', 2, '--delimiter'],
    ['a;b\n1,5;2,5\n3,5;4.5\n', 3, '--decimal'],
    ['a;b\n1,5;2,5\n3,5;1.234\n4,5;4.5\n', 3, '--decimal'],
  ])('refuses %j, naming the line and the flag', async (content, line, flag) => {
    expect(await failureOf(read(content))).toMatchObject({exitCode: 2, line, cure: expect.stringContaining(flag)})
  })

  it('warns that 1.234 between semicolons was read with a decimal point', async () => {
    const {rows, warnings} = await read('a;b\n1.234;5\n')
    expect(rows).toEqual([[1.234, 5]])
    expect(warnings[0].message).toContain('--decimal')
  })

  it('warns of a last row of totals', async () => {
    const sheet = 'item;n\nrope;1\nsum of parts;2\ntent;3\n'
    for (const content of [`${sheet}Total;6\r\n;\r\n`, gzipSync(`${sheet}"Sum";6`)]) {
      expect((await read(content)).warnings).toMatchObject([{code: 'totals-row'}])
    }
    expect((await read(`${sheet}Total Recall;6\n`)).warnings).toEqual([])
  })

  it('warns of a column in which text is too common to be stray', async () => {
    const {schema, warnings} = await read(`a,b\n${'1,1\n2,2\n3,-\n'.repeat(10)}`)
    expect(schema.columns[1].kind).toBe('text')
    expect(warnings[0].message).toMatch(/"b".*"-".*--na/)
  })
})

describe('format flags', () => {
  it.each([
    ['a,b\n"1,234",5\n', {decimal: '.'}, [[1234, 5]]],
    ['a,b\n"1,234",5\n', {decimal: ','}, [[1.234, 5]]],
    ['x\n1,5\n2,5\n', {delimiter: ';'}, [[1.5], [2.5]]],
    [
      'x\n1,5\n2,5\n',
      {delimiter: ','},
      [
        [1, 5],
        [2, 5],
      ],
    ],
    [
      '1:2\n3:4\n',
      {delimiter: ':'},
      [
        [1, 2],
        [3, 4],
      ],
    ],
    ['9,9\n8,8\n1,2\n', {skip: 2}, [[1, 2]]],
    [
      'a,b\nc,d\n',
      {header: false},
      [
        ['a', 'b'],
        ['c', 'd'],
      ],
    ],
    [
      'a,b\n-999.0,NA\n-,x\n2,y\n',
      {na: ['-', '-999']},
      [
        [null, 'NA'],
        [null, 'x'],
        [2, 'y'],
      ],
    ],
    [Buffer.from('t,n\n\x93\xfa\x95\x5c,1\n', 'latin1'), {encoding: 'shift_jis'}, [['日表', 1]]],
    ['t,n\né,1\n', {encoding: 'latin1'}, [['Ã©', 1]]],
  ])('reads %j with %j', async (content, format, rows) => {
    expect((await read(content, format)).rows).toEqual(rows)
  })

  it.each([{delimiter: 'ab'}, {decimal: 'x'}, {encoding: 'klingon'}, {names: ['one']}])(
    'refuses %j',
    async (format) => {
      expect(await failureOf(read(CLEAN, format))).toMatchObject({exitCode: 2, code: 'bad-flag'})
    },
  )
})

describe('several files', () => {
  it('matches them by header, whatever their dialects, in sorted order of a glob', async () => {
    scratch.write('part-2.csv', gzipSync('b;a\n4,5;3\n'))
    scratch.write('part-1.csv', 'a,b\n1,2\n')
    scratch.write('part-3.csv', '')
    scratch.write('part-4.csv', '5,6\n')
    const blocks = await withSource(scratch.path('part-*.csv'), {}, (source) =>
      blocksOf(source, {fields: [textField(0), textField(1)]}),
    )
    expect(rowsOf(blocks).join(' ')).toBe('1,2 3,4,5 5,6')
    expect(blocks.map(({fileIndex}) => fileIndex)).toEqual([0, 1, 3])
    expect((await readTable(scratch.path('part-*.csv'))).rows).toEqual([
      [1, 2],
      [3, 4.5],
      [5, 6],
    ])
  })

  it('overlooks case and blanks in names, unless they tell columns apart', async () => {
    const files = (first: string, second: string) =>
      readTable([scratch.write('one.csv', first), scratch.write('two.csv', second)])
    expect((await files('a_b,c\n1,2\n', 'C,A B\n4,3\n')).rows.join(' ')).toBe('1,2 3,4')
    expect((await failureOf(files('x,X\n1,2\n', 'x,y\n3,4\n'))).message).toContain('lacks "X"')
  })

  it('names a column that a later file lacks, and warns of one that it adds', async () => {
    const first = scratch.write('first.csv', 'a,b\n1,2\n')
    const {message} = await failureOf(readTable([first, scratch.write('lacks.csv', 'a,c\n1,2\n')]))
    expect(message).toContain('lacks.csv lacks "b"')
    const {rows, warnings} = await readTable([first, scratch.write('adds.csv', 'c,b,a\n5,4,3\n')])
    expect(rows).toEqual([
      [1, 2],
      [3, 4],
    ])
    expect(warnings[0].message).toContain('ignored "c"')
  })
})
