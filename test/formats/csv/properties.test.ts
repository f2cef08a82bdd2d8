// GPUMINE_FUZZ=200 runs each property 200 times as long, from GPUMINE_FUZZ_SEED.
import {gzipSync} from 'node:zlib'
import {parse} from 'csv-parse/sync'
import fc from 'fast-check'
import {expect, it} from 'vitest'
import {UserError} from '../../../src/core/errors.ts'
import {Run} from '../../../src/core/run.ts'
import {csvLine} from '../../../src/output/csv.ts'
import {settleTraces} from '../../../src/table/traces.ts'
import {scratchFolder} from '../../support/cli.ts'
import {blocksOf, carriedOf, numberField, planOfAll, rowsOf, textField, withSource} from '../support.ts'

const scratch = scratchFolder()
const effort = Number(process.env.GPUMINE_FUZZ ?? 1)
const seed = Number(process.env.GPUMINE_FUZZ_SEED ?? 1)
const property = (name: string, numRuns: number, arbitrary, check) =>
  it(name, () => fc.assert(fc.asyncProperty(arbitrary, check), {seed, numRuns: numRuns * effort}), 300_000 * effort)

const textOf = (units: string[], maxLength: number, minLength = 0) =>
  fc.array(fc.constantFrom(...units), {minLength, maxLength, size: 'max'}).map((parts) => parts.join(''))
const digits = (most: number, least = 0) => textOf('01234567890099'.split(''), most, least)
const sign = fc.constantFrom('', '', '-', '+')
const double = fc.double({noNaN: true, noDefaultInfinity: true})
const numberText = fc
  .oneof(
    fc.tuple(sign, digits(9, 1), fc.constantFrom('', '.', '.'), digits(9)).map((parts) => parts.join('')),
    fc.tuple(sign, digits(3), fc.constant('.'), digits(30, 1)).map((parts) => parts.join('')),
    fc.tuple(sign, digits(22, 1), fc.constantFrom('e', 'E', '.5e'), sign, digits(3, 1)).map((parts) => parts.join('')),
    double.map(String),
    fc.float({noNaN: true, noDefaultInfinity: true}).map((value) => value.toExponential(18)),
    // Halfway between two doubles, where a last digit decides.
    fc
      .tuple(fc.bigInt(2n ** 52n, 2n ** 53n), fc.integer({min: 0, max: 12}), fc.constantFrom('', '.0', '.0000000001'))
      .map(([whole, shift, tail]) => `${(2n * whole + 1n) << BigInt(shift)}${tail}`),
  )
  .filter((text) => Number.isFinite(Number(text)))

/** The scanner picks a loop for each column, so each kind must fill one, with a few others among it. */
const numberColumn = fc
  .constantFrom(
    numberText,
    fc.tuple(sign, digits(2, 1), fc.constantFrom('', '.', '.5')).map((parts) => parts.join('')),
    fc.tuple(fc.constantFrom('', '-'), digits(8, 1), fc.constant('.'), digits(8)).map((parts) => parts.join('')),
    fc
      .tuple(
        fc.constantFrom('', '-'),
        digits(3, 1),
        fc.constantFrom('.', '.', ''),
        digits(12),
        fc.constantFrom('e-0', 'E-0'),
        digits(1, 1),
      )
      .map((parts) => parts.join('')),
  )
  .chain((usual) =>
    fc.array(fc.oneof({arbitrary: usual, weight: 30}, {arbitrary: numberText, weight: 1}), {
      minLength: 301,
      maxLength: 301,
    }),
  )

const lineEnd = fc.constantFrom('\n', '\n', '\r\n', '\r', '\n\n')
const cellText = textOf(['a', 'b', '1', 'é', '€', ' ', ',', ';', '\t', '"', '\n', '\r\n', '\r', 'longer text'], 6)
const padding = fc.constantFrom('', '', '', ' ', '  ')

/** Records of a text, a number and further texts, written in any of the ways that the grammar allows. */
const table = fc
  .tuple(fc.constantFrom(',', ';', '\t', '|'), fc.integer({min: 0, max: 3}))
  .chain(([delimiter, more]) => {
    const written = (text) =>
      fc
        .tuple(text, fc.boolean(), padding, padding)
        .map(([cell, quotes, before, after]: [string, boolean, string, string]) => {
          const needsQuotes = quotes || cell.includes(delimiter) || /["\r\n]|^\s|\s$/.test(cell)
          return before + (needsQuotes ? `"${cell.replaceAll('"', '""')}"` : cell) + after
        })
    const record = fc.tuple(written(cellText), written(numberText), ...Array(more).fill(written(cellText)))
    const records = fc.array(fc.tuple(record, lineEnd), {minLength: 1, maxLength: 8})
    return fc.tuple(records, fc.boolean()).map(([lines, endsOpen]) => {
      const text = lines.map(([cells, end]) => cells.join(delimiter) + end).join('')
      return {delimiter, width: 2 + more, text: endsOpen ? text.replace(/[\r\n]+$/, '') : text}
    })
  })

const oracle = (text: string, delimiter: string): string[][] =>
  parse(text, {delimiter, trim: true, skip_empty_lines: true, record_delimiter: ['\r\n', '\n', '\r']})
const formatOf = (delimiter: string, width: number) => ({
  delimiter,
  quote: '"',
  names: Array(width).fill(''),
  header: false,
  skip: 0,
  decimal: '.',
  na: [],
})
const planOf = (width: number) => {
  const carry = [...Array(width).keys()]
  return {fields: carry.map((column) => (column === 1 ? numberField(1) : textField(column))), carry}
}
const typed = (records: string[][]) =>
  records.map((cells) => cells.map((cell, column) => (column === 1 ? Number(cell) : cell)))

property('reads numbers as Number() does, with either decimal mark', 40, numberColumn, async (texts) => {
  for (const decimal of ['.', ',']) {
    const path = scratch.write('numbers.csv', texts.join('\n').replaceAll('.', decimal))
    const blocks = await withSource(path, {...formatOf(';', 1), decimal}, (source) =>
      blocksOf(source, {fields: [numberField(0)]}, {exact: 'strict'}),
    )
    expect(rowsOf(blocks).flat()).toEqual(texts.map(Number))
  }
})

property('gives the records of csv-parse wherever the text is split', 40, table, async ({text, delimiter, width}) => {
  const expected = oracle(text, delimiter)
  const sizeBytes = Buffer.byteLength(text)
  for (const content of [text, gzipSync(text)]) {
    await withSource(scratch.write('table.csv', content), formatOf(delimiter, width), async (source) => {
      // Blocks of one byte put a split at every position.
      for (const blockBytes of [1, 2, 7, 23, 64, sizeBytes]) {
        const blocks = await blocksOf(source, planOf(width), {exact: 'strict', minBlockCount: sizeBytes / blockBytes})
        expect(rowsOf(blocks)).toEqual(typed(expected))
        expect(oracle(carriedOf(blocks).join('\n'), ',')).toEqual(expected)
        expect(blocks.map(({id}) => id)).toEqual([...blocks.keys()])
      }
    })
  }
})

property(
  'gives the same rows on any number of threads',
  6,
  fc.tuple(table, fc.integer({min: 2, max: 6}), fc.integer({min: 2, max: 300})),
  async ([{text, delimiter, width}, threads, minBlockCount]) => {
    const repeated = `${text}\n`.repeat(30)
    for (const content of [repeated, gzipSync(repeated)]) {
      const read = (source) => blocksOf(source, planOf(width), {exact: 'strict', minBlockCount})
      const blocks = await withSource(scratch.write('threads.csv', content), formatOf(delimiter, width), read, {
        threads,
        bytesPerThread: 1,
      })
      expect(rowsOf(blocks)).toEqual(typed(oracle(repeated, delimiter)))
    }
  },
)

property(
  'lets hosts share out the blocks, and notices when one guessed wrongly',
  40,
  fc.tuple(table, fc.integer({min: 2, max: 40})),
  async ([{text, delimiter, width}, minBlockCount]) => {
    await withSource(scratch.write('shared.csv', text), formatOf(delimiter, width), async (source) => {
      const readShares = async (verifiesCuts: boolean) => {
        const shares = [0, 1, 2].map((host) =>
          blocksOf(source, planOf(width), {
            exact: 'strict',
            minBlockCount,
            verifiesCuts,
            wanted: (id) => id % 3 === host,
          }),
        )
        const blocks = (await Promise.all(shares)).flat().sort((left, right) => left.id - right.id)
        return settleTraces(
          blocks.map(({trace}) => trace),
          new Run(),
        )
          ? rowsOf(blocks)
          : undefined
      }
      const expected = typed(oracle(text, delimiter))
      const guessed = await readShares(false).catch((error) =>
        error instanceof UserError ? undefined : Promise.reject(error),
      )
      expect(guessed ?? expected).toEqual(expected)
      expect(await readShares(true)).toEqual(expected)
    })
  },
)

property(
  'reads back the cells that it writes',
  60,
  fc.array(fc.tuple(cellText, cellText, fc.constant('x')), {minLength: 1}),
  async (rows) => {
    const path = scratch.write('written.csv', rows.map(csvLine).join(''))
    const read = (source) => blocksOf(source, {fields: [textField(0), textField(1), textField(2)]})
    expect(rowsOf(await withSource(path, formatOf(',', 3), read))).toEqual(rows)
  },
)

const junk = textOf(
  [
    ...'0123,,,;;\t|  ""\n\n\n\r.-e#'.split(''),
    'a',
    'NA',
    '\xff',
    '\0',
    '\xef\xbb\xbf',
    '1,2\n',
    '3,4\n',
    'sep=;\n',
    '\\',
    "'",
    'a,b\n',
    '1e999',
  ],
  60,
)
const anyFormat = fc.record(
  {
    onBadRow: fc.constantFrom('error', 'skip'),
    header: fc.boolean(),
    delimiter: fc.constantFrom(',', 'blanks', 'tabs'),
    skip: fc.nat(2),
  },
  {requiredKeys: []},
)

property(
  'answers any bytes with rows or a message, and the same at every cut',
  400,
  fc.tuple(junk, anyFormat),
  async ([text, format]) => {
    const bytes = Buffer.from(text, 'latin1')
    const outcomeOf = (content: Buffer, minBlockCount: number) =>
      withSource(scratch.write('junk.csv', content), format, async (source, run) => {
        const plan = {...planOfAll(source), carry: [...source.schema.columns.keys()]}
        const blocks = await blocksOf(source, plan, {minBlockCount})
        return {rows: rowsOf(blocks), carried: carriedOf(blocks), warnings: run.warnings}
      }).catch((error) => {
        expect(error).toBeInstanceOf(UserError)
        expect(error.message).not.toMatch(/\p{Cc}/u)
        expect(error.cure).toBeTruthy()
        return error.message
      })
    const whole = await outcomeOf(bytes, 1)
    expect(await outcomeOf(bytes, bytes.length + 1)).toEqual(whole)
    expect(await outcomeOf(bytes, 5)).toEqual(whole)
    expect(await outcomeOf(gzipSync(bytes), 9)).toEqual(whole)
  },
)
